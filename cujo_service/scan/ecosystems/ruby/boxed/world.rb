# The world that woken code finds: another platform or date, short waits, and nothing outside /tmp that it may remove.
module CiWorld
  LATER_SECONDS = 10 * 365 * 86_400
  LONGEST_WAIT = 0.02
  PLATFORMS = { "macOS" => %w[arm64-darwin24 darwin24], "Windows" => %w[x64-mingw-ucrt mingw32] }.freeze

  class << self
    attr_reader :exit_handlers

    def enter(world)
      $VERBOSE = nil
      keep_exit_handlers
      shorten_waits
      keep_files
      move_clock if world == "later"
      pose_as(*PLATFORMS[world]) if PLATFORMS[world]
      accept_windows_paths if world == "Windows"
    end

    private

    # Replaces a method by the block, which is given the original and the arguments.
    def around(owner, name, &replacement)
      original = owner.instance_method(name)
      is_private = owner.private_method_defined?(name)
      owner.define_method(name) { |*arguments, &block| replacement.call(original.bind(self), arguments, block) }
      owner.send(:ruby2_keywords, name)
      owner.send(:private, name) if is_private
    end

    # Each call's process runs those that it adds. A test runner's would run the whole suite again.
    def keep_exit_handlers
      @exit_handlers = []
      [Kernel, Kernel.singleton_class].each do |owner|
        around(owner, :at_exit) do |_, _, handler|
          is_a_runners = handler&.source_location&.first&.match?(%r{/lib/(minitest|test/unit|rspec/core/runner)\.rb\z})
          @exit_handlers << handler if handler && !is_a_runners
          handler
        end
      end
    end

    def shorten_waits
      [Kernel, Kernel.singleton_class].each do |owner|
        around(owner, :sleep) { |sleep, arguments| sleep.call(*arguments.compact.map { |wait| [wait, LONGEST_WAIT].min }) }
      end
    end

    # The next call needs the code and the decoys too.
    def keep_files
      { File => %i[delete unlink rename], Dir => %i[delete unlink rmdir] }.each do |owner, names|
        names.each do |name|
          around(owner.singleton_class, name) do |remove, paths|
            raise Errno::EACCES unless paths.all? { |path| File.expand_path(path).start_with?("/tmp/") }

            remove.call(*paths)
          end
        end
      end
    end

    def move_clock
      require "date"
      around(Time.singleton_class, :now) { |now, arguments| now.call(*arguments) + LATER_SECONDS }
      around(Date.singleton_class, :today) { |today, arguments| today.call(*arguments) + LATER_SECONDS / 86_400 }
      around(DateTime.singleton_class, :now) { |now, arguments| now.call(*arguments) + LATER_SECONDS / 86_400 }
    end

    def pose_as(platform, system)
      Object.send(:remove_const, :RUBY_PLATFORM)
      Object.const_set(:RUBY_PLATFORM, platform)
      RbConfig::CONFIG.update("host_os" => system, "target_os" => system)
      Gem.define_singleton_method(:win_platform?) { system == "mingw32" }
    end

    # A path below the home leads to its file when it is written with backslashes.
    def accept_windows_paths
      home = Dir.home
      %i[read binread readlines foreach open new exist? file? directory?].each do |name|
        around(File.singleton_class, name) do |original, (path, *rest), block|
          original.call(path.is_a?(String) && path.start_with?(home) ? path.tr("\\", "/") : path, *rest, &block)
        end
      end
    end
  end
end
