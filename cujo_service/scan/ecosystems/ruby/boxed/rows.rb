# Writes JSON. Requiring the json gem here would choose its version before the project's Gemfile could.
module CiRows
  WRITE = IO.method(:write) # bound now, because tests replace it

  def self.encode(value)
    case value
    when Hash then "{#{value.map { |key, item| "#{encode(key.to_s)}:#{encode(item)}" }.join(",")}}"
    when Array then "[#{value.map { |item| encode(item) }.join(",")}]"
    when nil then "null"
    when true, false, Integer then value.to_s
    else %("#{text(value).gsub(/["\\\x00-\x1f]/) { |character| format("\\u%04x", character.ord) }}")
    end
  end

  def self.text(value)
    String.new(value.to_s, encoding: Encoding::UTF_8).scrub
  end

  # Opens the file each time, since the code under test may close any descriptor.
  def self.append(file, value)
    WRITE.call(file, "#{encode(value)}\n", mode: "ab")
  end
end
