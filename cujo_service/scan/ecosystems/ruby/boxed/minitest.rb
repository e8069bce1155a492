# Records Minitest's results. Plug-ins replace its reporters, but not the one that holds them all.
module CiMinitest
  module Reporter
    def start(*)
      CiResults.start
      super
    end

    def record(result, *)
      if result.respond_to?(:source_location)
        status = result.skipped? ? "skipped" : result.passed? ? "passed" : "failed"
        failure = result.failures.first
        name = "#{result.klass}::#{result.name}"
        CiResults.test(*result.source_location.first(2), name, status, failure&.message, failure&.backtrace)
      end
      super
    end

    def report(*)
      CiResults.finish
      super
    end
  end

  module Narrowing
    def runnable_methods
      super.select { |method| CiResults.wants?("#{name}::#{method}") }
    end
  end

  module Test
    def self.prepended(test)
      ENV["SEED"] ||= CiResults::SEED.to_s
      test.singleton_class.prepend(Narrowing)
    end
  end

  HOOKS = { "Minitest::CompositeReporter" => Reporter, "Minitest::Test" => Test }.freeze
end
