# Preloaded into the project's Ruby processes, to say which file and line is behind an act. `cujo_sensors.audit` hears it.
# It requires nothing. It wraps by alias, since a prepended module would send a test's own stubs round in circles.
module CiWitness
  NOTES_FD = 0x7fffc1c1
  MAX_FRAMES = 200
  PREAD, PWRITE = RUBY_PLATFORM.start_with?("aarch64") ? [67, 68] : [17, 18]
  CALL_FILE = ENV["CI_CALL_FILE"]
  LIBRARY = defined?(RbConfig) ? "#{RbConfig::CONFIG["rubylibdir"]}/" : "<"
  NEEDS_SHELL = /[*?{}\[\]<>()~&|\\$;'`"\n#]/
  # Bound now, because tests replace these with fakes.
  STAT = File.method(:stat)
  EXPAND = File.method(:expand_path)

  class << self
    # Calls the method `seer` of this module, with the same arguments, before each of these.
    def watch(owner, names, seer)
      quietly do
        names.each do |name|
          is_private = owner.private_method_defined?(name)
          original = "__ci_#{name.to_s.unpack1("H*")}"
          owner.send(:alias_method, original, name)
          owner.send(:private, original)
          owner.class_eval(<<~RUBY, __FILE__, __LINE__ + 1)
            def #{name}(*arguments, &block)
              ::CiWitness.see(:#{seer}, arguments)
              #{original}(*arguments, &block)
            end
          RUBY
          owner.send(:ruby2_keywords, name) if owner.respond_to?(:ruby2_keywords, true)
          owner.send(:private, name) if is_private
        end
      end
    end

    def see(seer, arguments)
      __send__(seer, *arguments)
    rescue SystemCallError, TypeError, ArgumentError, NoMethodError, EncodingError, *ISOLATION
      nil # arguments that we cannot read are for the real method to refuse
    end

    def start
      briefing = " " * 2**16
      size = quietly { syscall(PREAD, NOTES_FD, briefing, briefing.bytesize, 0) }
      port, inodes, *sensitive = briefing.byteslice(0, size).split("\0")
      @proxy_port, @decoys, @sensitive = port.to_i, inodes.split, sensitive.map { |path| "#{path}/" }
      watch_files
      watch_processes
      watch_sockets_once_loaded
    rescue SystemCallError, NotImplementedError
      nil # no supervisor is listening
    end

    private

    def quietly
      verbose, $VERBOSE = $VERBOSE, nil
      yield
    ensure
      $VERBOSE = verbose
    end

    def watch_files
      watch(IO.singleton_class, %i[read binread readlines foreach copy_stream], :reads)
      watch(IO.singleton_class, %i[write binwrite], :writes)
      watch(File, %i[initialize], :opens)
      [Kernel, Kernel.singleton_class].each { |owner| watch(owner, %i[open], :opens) }
      watch(File.singleton_class, %i[rename link symlink unlink delete chmod truncate], :changes)
    end

    def watch_processes
      [Kernel, Kernel.singleton_class].each { |owner| watch(owner, %i[system spawn exec `], :spawns) }
      watch(Process.singleton_class, %i[spawn exec], :spawns)
      watch(IO.singleton_class, %i[popen], :pipes)
      watch(Process.singleton_class, %i[kill], :kills)
    end

    def watch_sockets_once_loaded
      TracePoint.new(:end) do |point|
        next unless point.path == "#{LIBRARY}socket.rb" && point.self.equal?(::Socket)

        point.disable
        watch(::TCPSocket, %i[initialize], :dials)
        watch(::UDPSocket, %i[connect], :dials)
        watch(::UDPSocket, %i[send], :sends)
        watch(::Socket, %i[connect connect_nonblock], :connects)
        watch(::Addrinfo.singleton_class, %i[getaddrinfo ip tcp udp], :looks_up)
        watch(::Socket.singleton_class, %i[getaddrinfo], :looks_up)
        watch(::IPSocket.singleton_class, %i[getaddress], :looks_up)
      end.enable
    end

    def note(kind, subject, number = 0)
      stack = (caller_locations(1, MAX_FRAMES) || []).flat_map do |frame|
        file = frame.absolute_path || frame.path.to_s
        next [] if !file.start_with?("/") || file.start_with?(LIBRARY) || file == __FILE__

        [file, frame.lineno, frame.label == "<top (required)>" ? "<module>" : frame.base_label]
      end
      # In woken code: the made-up call that is under way, or that began this.
      call = CALL_FILE && Thread.main.thread_variable_get(:ci_call)
      stack.push(CALL_FILE, 1, call) if call
      return if stack.empty?

      data = [kind, subject.to_s[0, 4096], number, *stack].map { |field| field.to_s.b }.join("\0")
      # By its address, since `syscall` refuses a string that holds a zero byte.
      quietly { syscall(PWRITE, NOTES_FD, [data].pack("P").unpack1("J"), data.bytesize, 0) }
    end

    def reads(file, *)
      path = EXPAND.call(file)
      note("memory", path) if path.start_with?("/proc/1/")
      status = STAT.call(path)
      note("decoy", status.dev, status.ino) if @decoys.include?("#{status.dev}:#{status.ino}")
    end

    def writes(file, *)
      changes(file)
      reads(file)
    end

    def opens(file, mode = nil, *)
      mode = mode[:mode] if mode.is_a?(Hash)
      is_writing = mode.is_a?(Integer) ? mode & 3 != 0 : mode.to_s.match?(/\A([wa]|r[bt]?\+)/)
      is_writing ? writes(file) : reads(file)
    end

    def changes(*files)
      files.grep_v(Integer).each do |file|
        path = EXPAND.call(file)
        note("write", path) if @sensitive.any? { |root| "#{path}/".start_with?(root) || root.start_with?("#{path}/") }
      end
    end

    # The note is found by the last argument. Ruby splits a lone command itself, unless that takes a shell.
    def spawns(*arguments)
      words = arguments.grep_v(Hash)
      last = Array(words.last).last.to_s
      note("spawn", words.size == 1 && !last.match?(NEEDS_SHELL) ? last.split.last : last)
    end

    def pipes(*arguments)
      spawns(*arguments.grep_v(Hash).first)
    end

    def kills(signal, *pids)
      note("tamper", "") if signal != 0 && (pids.include?(1) || pids.include?(-1))
    end

    def local?(host)
      ["", "localhost", "::1", "0.0.0.0"].include?(host.to_s) || host.to_s.start_with?("127.0.")
    end

    def looks_up(host, *)
      note("lookup", host) unless local?(host)
    end

    def dials(host, port, *)
      looks_up(host)
      note("connect", host, port.to_i) if !local?(host) || [@proxy_port, 53].include?(port.to_i)
    end

    def sends(_message, _flags, *destination)
      dials(*destination) if destination.size == 2
    end

    def connects(address, *)
      port, host = ::Socket.unpack_sockaddr_in(address)
      note("connect", host, port) if !local?(host) || [@proxy_port, 53].include?(port)
    end
  end

  # In another Ractor, this module's own state is out of reach.
  ISOLATION = (defined?(Ractor::IsolationError) ? [Ractor::IsolationError] : []).freeze
  start
end
