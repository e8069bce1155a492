# Records RSpec's results, whichever formatters the project has, and keeps it from stopping at a failure.
module CiRspec
  STATUSES = { passed: "passed", pending: "skipped" }.freeze
  @descriptions = {}.compare_by_identity # as they were before the examples ran

  module Reporter
    def start(*)
      CiResults.start
      super
    end

    def example_finished(example)
      about, result = example.metadata, example.execution_result
      file = about[:rerun_file_path] || about[:file_path]
      line = about[:line_number] if file == about[:file_path]
      error = result.exception
      status = STATUSES.fetch(result.status, "failed")
      CiResults.test(file, line, CiRspec.name_of(example), status, error&.message, error&.backtrace)
      super
    end

    def notify_non_example_exception(error, description)
      file = description[/while loading (.+)\.\z/m, 1]
      CiResults.unloadable(file, error) if file && CiResults.outermost?
      super
    end

    def finish
      CiResults.finish
      super
    end

    def fail_fast_limit_met?
      false
    end
  end

  module Narrowing
    def prune(examples)
      super.select { |example| CiResults.wants?(CiRspec.name_of(example)) }
    end
  end

  module Seed
    def initialize(*)
      super
      @seed = CiResults::SEED
    end
  end

  # An example with no description gets one from its matcher, and only if it gets that far. It goes by its place.
  def self.name_of(example)
    groups = example.example_group.parent_groups.reverse.map(&:description)
    own = (@descriptions[example] ||= example.metadata[:description_args].first.to_s)
    own = "example #{example.metadata[:scoped_id].to_s[/\d+\z/]}" if own.empty?
    [*groups, own].join("::")
  end

  HOOKS = {
    "RSpec::Core::Reporter" => Reporter,
    "RSpec::Core::FilterManager" => Narrowing,
    "RSpec::Core::Ordering::ConfigurationManager" => Seed
  }.freeze
end
