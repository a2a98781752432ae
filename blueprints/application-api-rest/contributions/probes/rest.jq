def idHeader:
  first($state.answers, $state.applied["observability-logging"] | .["correlation-header-name"] | values | select(. != "")) // "X-Request-Id";

def statuses($answer): $state.answers[$answer] | commaList | map(tonumber);

def toAnswer($pair): "rcf define blueprint add application-api-rest --answer \($pair)";

def isProblem:
  "answer with application/problem+json, such as {\"type\": \"about:blank\", \"title\": \"Not Found\", \"status\": 404}, also where the framework has an answer of its own" as $fix
  | if mediaType != "application/problem+json" then failed(mediaType | if . == "" then "it has no Content-Type" else "it is \(.)" end) | advise($fix)
    elif .json | type != "object" then failed(.summary) | advise($fix)
    elif .json.status != .status then failed(.summary) | advise("set \"status\" in the body to the response's status, as a number")
    else ensure(all(.json | .type, .title, .detail, .instance | values; type == "string"); .summary;
      "make \"type\", \"title\", \"detail\" and \"instance\" strings, and put anything else in a field of your own") end;
