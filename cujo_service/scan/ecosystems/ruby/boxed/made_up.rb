# Calls a method with made-up arguments. Their texts are decoys, which the sinkhole knows.
class CiCaller
  # Of whatever type the code takes it for.
  class Anything
    def initialize(text)
      @text = text
    end

    def method_missing(name, *, **)
      return super if name.start_with?("to_")

      yield self if block_given?
      self
    end

    def respond_to_missing?(name, _private = false)
      !name.start_with?("to_")
    end

    def to_s
      @text.dup
    end
    %i[to_str to_path to_json inspect].each { |name| define_method(name) { |*| to_s } }
    %i[to_i to_int to_f].each { |name| define_method(name) { 1 } }

    def coerce(number)
      [number, 1]
    end

    def to_a
      [self]
    end

    def to_h
      { value: self }
    end
  end

  # What each try makes of a parameter's text. The next is made only if the code could not use the last.
  SHAPES = [
    ->(text) { text.dup },
    ->(text) { Anything.new(text) },
    ->(_text) { 1 },
    ->(text) { Hash.new(text).update(value: text) },
    ->(text) { [text.dup] }
  ].freeze
  WRONG_TYPE = [TypeError, NoMethodError, ArgumentError].freeze
  METHOD = Kernel.instance_method(:method)

  def initialize(texts)
    @texts = texts
  end

  def call_method(owner, name)
    return construct(owner) if name == :initialize && owner.is_a?(Class)

    call(owner.instance_method(name).bind(receiver_for(owner)))
  end

  def call(function, parameters = function.parameters)
    SHAPES.each do |shape|
      values = parameters.map { |kind, name| [kind, name, shape.call(text_for(name.to_s))] }
      # A block's parameters all count as optional.
      kinds = function.is_a?(Proc) ? %i[req opt rest] : %i[req rest]
      arguments = values.select { |kind, _| kinds.include?(kind) }.map(&:last)
      keywords = values.select { |kind, _| kind == :keyreq }.to_h { |_, name, value| [name, value] }
      return function.call(*arguments, **keywords) { Anything.new(text_for("")) }
    rescue *WRONG_TYPE
      raise if arguments.empty? && keywords.empty?
    end
    raise TypeError, "no made-up arguments fit"
  end

  private

  def text_for(parameter)
    return @texts["secret argument"] if parameter.delete("_").downcase.match?(@texts["secret_names"])

    parameter.match?(/ur[li]|endpoint/) ? "https://sample.invalid/#{@texts["argument"]}" : @texts["argument"]
  end

  def receiver_for(owner)
    return ObjectSpace.each_object(owner).find { |object| object.singleton_class.equal?(owner) } if owner.singleton_class?

    owner.is_a?(Class) ? instance_of(owner) : Object.new.extend(owner)
  end

  def instance_of(owner)
    construct(owner)
  rescue Exception # its methods may work without
    Class.instance_method(:allocate).bind_call(owner)
  end

  def construct(owner)
    call(METHOD.bind_call(owner, :new), owner.instance_method(:initialize).parameters)
  end
end
