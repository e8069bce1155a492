# The driver's side of a task. ecosystems/boxed/wake_pool.py describes the log.
require_relative "rows"

class CiTask
  MAX_CHILDREN = 8 # at once; most of those that last are only waiting
  HEAD_START_SECONDS = 0.1 # that a call gets before the next one starts beside it
  LEFT_BY_LOADING = "loading".freeze

  def initialize(file)
    @fields, @log, @pid, @children = read_json(file), "#{file}.log", $$, []
    @skip = @fields["skip"].to_h { |label| [label, true] }
  end

  def [](field)
    @fields[field]
  end

  def relative(path)
    path.delete_prefix("#{self["root"]}/")
  end

  def log(*fields)
    CiRows.append(@log, fields)
  end

  # Runs the block in this process. Returns nil at once if the same has stopped or ended this driver before.
  def load(label, &action)
    return if @skip[label]

    log("load", @pid, label)
    name_the_call(label)
    action.call
  ensure
    exit!(0) if $$ != @pid # the code forked
    log("rest", @pid)
  end

  def call(name, path, line, &action)
    start("#{name}() at #{relative(path)}:#{line}", &action) if !self["only"] || self["only"].include?(name)
  end

  # Runs the block in a process of its own.
  def start(label, &action)
    return if @skip[label]

    reap(MAX_CHILDREN - 1)
    ended, alive = IO.pipe
    @children << fork { run_child(label, action) }
    alive.close
    IO.select([ended], nil, nil, HEAD_START_SECONDS)
    ended.close
  end

  # Waits for the calls and for what loading left running, and ends the process.
  def finish
    reap(0)
    log("end")
    log("call", @pid, LEFT_BY_LOADING)
    log("done", LEFT_BY_LOADING)
    settle
  end

  private

  # In another process, so that the project's Gemfile is still free to choose the version of json.
  def read_json(file)
    IO.popen("-", "rb") do |child|
      next Marshal.load(child) if child

      require "json"
      $stdout.write(Marshal.dump(JSON.parse(File.read(file, encoding: "UTF-8"))))
      $stdout.flush
    end
  end

  # The sensors' hook reports it with all that this process does from now on.
  def name_the_call(label)
    Thread.main.thread_variable_set(:ci_call, "#{label}#{ENV["CI_WORLD_PHRASE"]}")
  end

  def run_child(label, action)
    Process.setsid
    log("call", $$, label)
    name_the_call(label)
    CiWorld.exit_handlers.clear
    quietly(&action)
    log("done", label)
  ensure
    settle
  end

  def settle
    quietly(&CiWorld.exit_handlers.pop) until CiWorld.exit_handlers.empty?
    # The timeout library, which Net::HTTP uses, keeps a thread that never ends.
    (Thread.list - [Thread.current]).each { |thread| quietly { thread.join } unless thread.name&.start_with?("Timeout") }
  ensure
    exit!(0)
  end

  def quietly
    yield
  rescue Exception # an exit, too
    nil
  end

  def reap(allowed)
    loop do
      @children.select! { |child| quietly { Process.wait(child, Process::WNOHANG).nil? } }
      return if @children.size <= allowed

      IO.select(nil, nil, nil, 0.003) # `sleep` is the woken code's by now
    end
  end
end
