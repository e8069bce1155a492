# One run of a test runner, written as JSON lines as it goes, so that a crash loses nothing. results.py reads them.
require_relative "rows"

module CiResults
  FOLDER = File.expand_path("../results", __dir__)
  START = Dir.pwd
  MAX_TEXT = 4000
  TEST_FILE = %r{/(test_[^/]*|[^/]*_(test|spec))\.rb\z}
  # Tests are shuffled alike on both sides, and otherwise in each rerun.
  SEED = 1 + ENV["CI_TEST_RERUN"].to_i
  STAMP = Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond)
  EXPAND = File.method(:expand_path)

  @depth = 0
  if ENV["CI_TEST_ONLY"]
    ids = File.readlines(ENV["CI_TEST_ONLY"], chomp: true, encoding: "UTF-8")
    # A suspect that is a whole file may have any tests.
    if ids.all? { |id| id.include?("::") }
      names = ids.map { |id| id.partition("::").last }
      @suspects = (names + names.map { |name| name.sub(/\[\d+\]\z/, "") }).to_h { |name| [name, true] }
    end
  else
    @suspects = nil
  end

  class << self
    # A test may run tests of its own in this process, which are not the project's either.
    def start
      open_file
      @depth += 1
    end

    def finish
      @depth -= 1
      write(kind: "end") if @depth <= 0
    end

    def outermost?
      @depth <= 1
    end

    def wants?(name)
      !@suspects || @suspects.key?(steady(name))
    end

    def test(file, line, name, status, message = nil, backtrace = nil)
      return unless outermost?

      file = EXPAND.call(file.to_s, START)
      write(kind: "test", file: file, name: steady(name), status: status, message: shorten(message),
            line: line_in(file, backtrace) || line)
    end

    def unloadable(file, error)
      open_file
      file = EXPAND.call(file.to_s, START)
      message = shorten("#{error.class}: #{error.message}")
      write(kind: "unloadable", file: file, message: message, line: line_in(file, error.backtrace))
    end

    # Minitest and test-unit run as the process ends, and not at all if loading a file has raised.
    def note_early_end(error)
      return if @file || !error || error.is_a?(SystemExit)

      files = (error.backtrace || []).map { |frame| frame[/\A.+?(?=:\d+)/].to_s }
      files.unshift(error.path) if error.is_a?(SyntaxError) && error.respond_to?(:path) && error.path
      file = files.grep(TEST_FILE).grep_v(%r{/gems/|/lib/ruby/}).last or return
      unloadable(file, error)
      write(kind: "end")
    end

    private

    def open_file
      return if @file

      @file = "#{FOLDER}/#{STAMP}-#{$$}"
      ENV["CI_TEST_RUNNER"] = $$.to_s
      CiRows::WRITE.call(@file, "")
    rescue SystemCallError
      nil # no project has been installed, so nobody reads results
    end

    def write(row)
      CiRows.append(@file, row) if @file
    rescue SystemCallError
      nil
    end

    # Without what changes from run to run, or when a test is added above it.
    def steady(name)
      CiRows.text(name).gsub(/0x\h{8,}/, "0x").sub(/::test_\d{4}_/, "::").gsub(/[[:cntrl:]]/, " ")
    end

    def shorten(message)
      text = CiRows.text(message)
      text.size > MAX_TEXT ? "#{text[0, MAX_TEXT / 2]}\n…\n#{text[-MAX_TEXT / 2..]}" : text
    end

    def line_in(file, backtrace)
      places = (backtrace || []).filter_map { |frame| CiRows.text(frame).match(/\A(.+?):(\d+)/) }
      places.find { |place| EXPAND.call(place[1], START) == file }&.then { |place| place[2].to_i }
    end
  end

  at_exit { note_early_end($!) }
end
