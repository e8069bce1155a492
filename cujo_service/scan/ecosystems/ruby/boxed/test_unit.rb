# Records test-unit's results, by listening as its own runners do.
module CiTestUnit
  module Mediator
    def run(*)
      faults = []
      add_listener(Test::Unit::TestResult::FAULT) { |fault| faults << fault }
      add_listener(Test::Unit::TestCase::FINISHED_OBJECT) { |test| CiTestUnit.record(test, faults.slice!(0..)) }
      CiResults.start
      super.tap { CiResults.finish }
    end
    ruby2_keywords :run
  end

  module Narrowing
    def valid?
      super && CiResults.wants?(CiTestUnit.name_of(self))
    end
  end

  def self.name_of(test)
    "#{test.class.name}::#{test.local_name}"
  end

  # An omission and a pending test are faults too, and so is a notification, which changes nothing.
  def self.record(test, faults)
    failure = faults.find { |fault| fault.is_a?(Test::Unit::Failure) || fault.is_a?(Test::Unit::Error) }
    is_skipped = faults.any? { |fault| fault.is_a?(Test::Unit::Omission) || fault.is_a?(Test::Unit::Pending) }
    status = failure ? "failed" : is_skipped ? "skipped" : "passed"
    file, line = test[:source_location] || test.class.instance_method(test.method_name).source_location
    CiResults.test(file, line, name_of(test), status, failure&.message, failure&.location)
  end

  HOOKS = { "Test::Unit::UI::TestRunnerMediator" => Mediator, "Test::Unit::TestCase" => Narrowing }.freeze
end
