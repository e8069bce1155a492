# Loads a task's files, and calls each method and block that holds a changed line. wake_pool.py starts it.
%w[preload wake_task world made_up].each { |name| require_relative name }

class CiWaker
  NAME = Module.instance_method(:name)
  METHOD_LISTS = %i[instance_methods private_instance_methods].map { |name| Module.instance_method(name) }
  METHOD = Module.instance_method(:instance_method)
  Function = Struct.new(:name, :path, :lines, :action)

  # While a file is loaded a second time: what it requires or names, and the box lacks, is made up.
  module Lenient
    def const_missing(name)
      super
    rescue NameError
      raise unless Thread.current[:ci_lenient]

      const_set(name, Class.new { define_singleton_method(:method_missing) { |*| self } })
    end
  end

  def initialize(task)
    @task, @caller = task, CiCaller.new(task["made_up"])
    @files = (task["files"] || []).to_h { |file| [file["path"], file] }
  end

  def run
    find_libraries
    CiWorld.enter(@task["world"])
    if (command = @task["command"])
      @task.start("the command #{File.basename(command)}") { load($PROGRAM_NAME = command) }
    end
    @files.each_key { |path| load_file(path) }
    changed = (methods_defined + blocks_kept).select { |function| holds?(function, "lines") }
    changed.sort_by { |function| [holds?(function, "first") ? 0 : 1, function.path, function.lines.first] }.each do |function|
      @task.call(function.name, function.path, function.lines.first, &function.action)
    end
    @task.finish
  end

  private

  def holds?(function, field)
    @files[function.path][field].any? { |line| function.lines.cover?(line) }
  end

  # A gem comes with the folders to require from. A project comes with its own, and Bundler knows the rest.
  def find_libraries
    @is_gem = @task["root"].include?("/gems/")
    return $LOAD_PATH.unshift(*@task["sites"]) if @is_gem

    project = @task["sites"].first
    @task.load("setting up the bundle") do
      failure_of { require "bundler" }
      failure_of { Dir.chdir(project) { Bundler.setup } }
    end
    $LOAD_PATH.unshift(*%w[lib test spec].map { |name| "#{project}/#{name}" })
  end

  def load_file(path)
    return @task.log("failed", path, "the box's Ruby cannot parse it") unless parses?(path)

    @task.load("loading #{@task.relative(path)}") do
      entries_of(path).each { |entry| failure_of { require entry } }
      failure = failure_of { require path } && failure_of { leniently { load path } }
      failure ? @task.log("failed", path, "loading it raises #{failure.class}") : @task.log("loaded", path)
    end
  end

  def parses?(path)
    !failure_of { RubyVM::InstructionSequence.compile_file(path) }.is_a?(SyntaxError)
  end

  # What is usually loaded before a file: its library's main file, or its Rails application.
  def entries_of(path)
    library = @task.relative(path)[%r{\A(.*?/)?lib/[^/]+(?=/)}]&.then { |folder| "#{@task["root"]}/#{folder}" }
    application = "#{@task["sites"].first}/config/environment" if !@is_gem && @task.relative(path).match?(%r{(\A|/)app/})
    [library, application].compact.map { |entry| "#{entry}.rb" }.select { |entry| File.file?(entry) }
  end

  def leniently
    Module.prepend(Lenient)
    required = Kernel.instance_method(:require)
    Object.define_method(:require) do |feature|
      required.bind_call(self, feature)
    rescue LoadError
      false
    end
    Thread.current[:ci_lenient] = true
    yield
  ensure
    Thread.current[:ci_lenient] = false
    Object.remove_method(:require)
  end

  def failure_of
    yield
    nil
  rescue Exception => error # an exit, too
    error
  end

  def methods_defined
    modules = ObjectSpace.each_object(Module).to_a
    owners = (modules + modules.reject(&:singleton_class?).map(&:singleton_class)).uniq(&:__id__)
    owners.flat_map do |owner|
      METHOD_LISTS.flat_map { |list| list.bind_call(owner, false) }.filter_map do |name|
        function(METHOD.bind_call(owner, name)) { ["#{title_of(owner)}#{name}", -> { @caller.call_method(owner, name) }] }
      rescue NameError
        nil # it only changes the visibility of one that is gone
      end
    end.uniq { |function| [function.path, function.lines] }
  end

  # Those that loading has handed to something which keeps them: a constant, a route, a task, a hook.
  def blocks_kept
    blocks = ObjectSpace.each_object(Proc).filter_map { |block| function(block) { ["block", -> { @caller.call(block) }] } }
    blocks.uniq { |function| [function.path, function.lines] }
  end

  def function(callable)
    path, = callable.source_location
    code = @files.key?(path) && RubyVM::InstructionSequence.of(callable) or return
    first, _, last = code.to_a[4][:code_location]
    name, action = yield
    Function.new(name, path, first..last, action)
  end

  def title_of(owner)
    return "" if owner.equal?(Object)
    return "#{NAME.bind_call(owner)}#" unless owner.singleton_class?

    "#{Module.instance_method(:to_s).bind_call(owner)[/\A#<Class:([\w:]+)>\z/, 1]}."
  end
end

CiWaker.new(CiTask.new(ARGV.pop)).run
