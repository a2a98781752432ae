def hex: [explode[] | (. / 16 | floor), . % 16 | "0123456789abcdef"[.:. + 1]] | add;

# The base64 of a text depends on where it starts in the encoded bytes. These are the characters
# that depend only on the text, for each of the three positions.
def base64Forms: . as $text | range(3) as $offset
  | ("xx"[:$offset] + $text | @base64)[($offset * 4 / 3 | ceil):(($offset + ($text | length)) * 4 / 3 | floor)];

def unescaped: gsub("(%(25)*|\\\\+u00|\\\\+x)(?<code>[0-7][0-9A-Fa-f])";
  [.code | ascii_downcase | explode | map(if . > 57 then . - 87 else . - 48 end) | .[0] * 16 + .[1]] | implode);

# A regular expression for any of these ASCII texts in base64, URL-safe base64 or hex.
def encodedPattern(texts):
  [texts | (base64Forms | gsub("\\+"; "[+-]") | gsub("/"; "[/_]")), "(?i:\(hex))"] | join("|");
