# These functions take a job of .worker.jobs, or a schedule, as their input.

# The stack's advice on a topic.
def workerAdvice($topic): .advice[$topic] // $state.worker.advice[$topic];

def workerAskForSample:
  "add a sample input under worker in rcf/probes.json, which lets its real body run with no network: \($state.worker.advice.sample)";

def workerAskForOptions:
  "name a command that enqueues it in worker.producers, or add its options under worker in rcf/probes.json: \($state.worker.advice.options)";

def _workerUnseen:
  . as $it | unjudged(.unjudged)
  | if $it.needsSample then advise(workerAskForSample)
    elif $it.needsNetwork then advise("if it needs a test database or the like, add the address to worker.allow")
    elif $it.untaken then advise("add the command of that queue's worker to worker.commands")
    end;

# Judges a job by one of its runs, which is `.run` in `verdict`. A job or run that could not be observed is unjudged.
def workerJudge($kind; verdict):
  if .unjudged then _workerUnseen
  elif .runs[$kind].unjudged then .runs[$kind] | _workerUnseen
  else .run = .runs[$kind] | (if .run.inferred then "setting" else "observed" end) as $basis
    | verdict | if type == "object" and .["$verdict"] == "unjudged" then . else basis($basis) end
  end;

# A failure with the stack's advice on a topic.
def workerFailed($seen; $topic): (.run.advice // workerAdvice($topic)) as $fix | failed($seen) | advise($fix);

# Milliseconds, as text.
def workerDuration:
  if . >= 3600000 then "\(. / 36000 | round / 100) h" elif . >= 1000 then "\(. / 100 | round / 10) s" else "\(round) ms" end;

# Whether a job's final failure is kept for an hour or more. It needs `worker run`.
def workerKeepsFailures: workerJudge("throw";
  if .hidden.options then unjudged(.hidden.options) | advise(workerAskForOptions)
  elif .run.outcome != "failed" then unjudged("its failures never become final")
  elif .run.kept and .run.keptMs != null and .run.keptMs < 3600000 then
    workerFailed("a final failure is deleted after \(.run.keptMs | workerDuration), before anyone can look at it"; "keptLonger")
  elif .run.kept and .hidden.swallows then unjudged(.hidden.swallows)
  elif .run.kept then true
  elif .hidden.kept then workerAdvice("kept") as $fix | unjudged(.hidden.kept) | advise($fix)
  else workerFailed("a final failure is not kept anywhere"; "kept") end);
