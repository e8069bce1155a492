# Notes which lines of the files in `targets` run, in `rows` beside it. turns/coverage.py reads them.
# A process has one `Coverage`, which SimpleCov wants and under which Bootsnap cannot compile. So this listens for the
# events that `Coverage` counts, and for each only until it has happened once.
module CiCoverage
  ROWS = "#{__dir__}/rows"
  TARGETS = File.read("#{__dir__}/targets", encoding: "UTF-8").split("\0").each_with_index.to_h
  WRITE = IO.method(:write) # bound now, because tests replace it
  MAX_STATEMENTS = 5_000 # in one file; each costs a pass over its method or class

  class << self
    def write(text)
      WRITE.call(ROWS, text, mode: "a")
    rescue SystemCallError
      nil # a test has left no descriptor free
    end

    def watch(code, index)
      events = events_in(code, {})
      return write("lost\n") if events.size > MAX_STATEMENTS

      # A statement's further lines have no events of their own.
      starts = [*events.keys.sort, code.to_a[4][:code_location][2] + 1]
      spans = starts.each_cons(2).map { |line, following| line...[following, line + 1].max }
      write(rows("code", index, spans.flat_map(&:to_a)))
      spans.each do |span|
        owner, event = events[span.first]
        point = TracePoint.new(event) do
          point.disable
          write(rows("ran", index, span))
        end
        event == :line ? point.enable(target: owner, target_line: span.first) : point.enable(target: owner)
      end
    end

    private

    def rows(kind, index, lines)
      lines.map { |line| "#{kind} #{index} #{line}\n" }.join
    end

    # The innermost code on each line, so that a method on one line has not run merely by being defined.
    def events_in(code, found)
      points = code.trace_points
      lines = points.select { |_, event| event == :line }.map(&:first)
      lines.each { |line| found[line] = [code, :line] }
      points.each { |line, event| found[line] = [code, :call] if event == :call && lines.empty? }
      code.each_child { |child| events_in(child, found) }
      found
    end
  end

  TracePoint.new(:script_compiled) do |point|
    code = point.instruction_sequence
    index = TARGETS[code.absolute_path] unless point.eval_script
    watch(code, index) if index
  rescue StandardError
    write("lost\n")
  end.enable
  write("watching\n")
end
