package subject

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/rcf/rcf/internal/base/protocol"
)

// A method answers one kind of request.
type method func(ctx context.Context, params json.RawMessage) (result any, err error)

// none is the params of a method that takes none.
type none struct{}

func query[P, R any](answer func(context.Context, P) (R, error)) method {
	return func(ctx context.Context, raw json.RawMessage) (any, error) {
		var params P
		if err := json.Unmarshal(raw, &params); err != nil {
			return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeInvalidParams, Message: err.Error()}
		}
		return answer(ctx, params)
	}
}

func command[P any](do func(context.Context, P) error) method {
	return query(func(ctx context.Context, params P) (*none, error) { return nil, do(ctx, params) })
}

func (r *runtime) methods() map[string]method {
	return map[string]method{
		protocol.MethodEnqueue:     query(r.enqueue),
		protocol.MethodSettle:      command(r.settle),
		protocol.MethodDeadLetters: query(r.deadLetters),
		protocol.MethodSetClock:    command(r.setClock),
		protocol.MethodTrigger:     command(r.trigger),
		protocol.MethodRetryDelay:  query(r.retryDelay),
		protocol.MethodRuns:        query(r.runs),
		protocol.MethodSchedule:    query(r.schedule),
		protocol.MethodPause:       command(r.pause),
		protocol.MethodResume:      command(r.resume),
		protocol.MethodCancel:      command(r.cancel),
		protocol.MethodReconcile:   command(r.reconcile),
		protocol.MethodSpent:       query(r.spent),
		protocol.MethodPurge:       command(r.purge),
		protocol.MethodReset:       command(r.reset),
		protocol.MethodHealth:      query(r.health),
	}
}

func (s *session) method(rcf peer, name string) (method, error) {
	switch name {
	case protocol.MethodInitialize:
		return query(s.initialize), nil
	case protocol.MethodStart:
		return query(func(ctx context.Context, params protocol.StartParams) (protocol.StartResult, error) {
			if err := s.start(ctx, rcf, params); err != nil {
				return protocol.StartResult{}, err
			}
			return s.startResult(), nil
		}), nil
	}
	runtime := s.started()
	switch found := runtime.methods()[name]; {
	case found == nil:
		return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeMethodNotFound, Message: "there is no method " + name}
	case runtime == nil:
		return nil, errors.New(name + " was called before start")
	default:
		return found, nil
	}
}

func (s *session) answer(ctx context.Context, conn *jsonrpc2.Conn, request *jsonrpc2.Request) (result any, err error) {
	params := json.RawMessage("{}")
	if request.Params != nil {
		params = *request.Params
	}
	answer, err := s.method(peer{conn}, request.Method)
	if err == nil {
		result, err = answer(ctx, params)
	}
	if _, coded := errors.AsType[*jsonrpc2.Error](err); err != nil && !coded {
		err = &jsonrpc2.Error{Code: protocol.CodeFailed, Message: err.Error()}
	}
	return result, err
}
