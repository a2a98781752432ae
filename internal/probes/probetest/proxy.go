package probetest

import (
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/itchyny/gojq"

	"github.com/rcf/rcf/internal/base/protocol"
)

//go:embed proxy.jq
var definitions string

// A side is one end of the conversation.
type side struct {
	name   string
	stream *protocol.Stream
	// asked holds the method of each request that it has sent, by id.
	asked map[any]any
}

type rewriter struct {
	mu   sync.Mutex
	code *gojq.Code
	seen []any
}

// proxy stands between rcf, on stdin and stdout, and the reference subject.
func proxy(fault string) error {
	query, err := gojq.Parse(definitions + fault)
	if err != nil {
		return err
	}
	code, err := gojq.Compile(query, gojq.WithVariables([]string{"$from", "$method", "$seen"}))
	if err != nil {
		return err
	}
	reference := exec.Command("rcf", "subject")
	reference.Stderr = os.Stderr
	stdin, inErr := reference.StdinPipe()
	stdout, outErr := reference.StdoutPipe()
	if err := errors.Join(inErr, outErr, reference.Start()); err != nil {
		return err
	}

	r := &rewriter{code: code, seen: []any{}}
	rcf := &side{"rcf", protocol.NewStream(os.Stdin, os.Stdout), map[any]any{}}
	subject := &side{"subject", protocol.NewStream(stdout, stdin), map[any]any{}}
	ended := make(chan error, 2)
	go func() {
		if err := r.relay(rcf, subject); err != nil {
			ended <- err
		}
		stdin.Close()
	}()
	go func() { ended <- r.relay(subject, rcf) }()
	return <-ended
}

func (r *rewriter) relay(from, to *side) error {
	for {
		var message map[string]any
		if err := from.stream.ReadObject(&message); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := r.pass(message, from, to); err != nil {
			return err
		}
	}
}

func (r *rewriter) pass(message map[string]any, from, to *side) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	method, isRequest := message["method"]
	if isRequest {
		from.asked[message["id"]] = method
	} else {
		method = to.asked[message["id"]]
	}
	outputs := r.code.Run(message, from.name, method, r.seen)
	r.seen = append(r.seen, map[string]any{"from": from.name, "method": method, "message": message})
	for output, more := outputs.Next(); more; output, more = outputs.Next() {
		fields, isObject := output.(map[string]any)
		ms, sleeps := gojq.ToFloat64(fields["sleepMs"])
		// A write fails only once the other end has gone, which its own relay notices.
		switch {
		case !isObject:
			return fmt.Errorf("the fault yields %v", output)
		case sleeps:
			time.Sleep(time.Duration(ms) * time.Millisecond)
		case fields["back"] != nil:
			_ = from.stream.WriteObject(fields["back"])
		default:
			_ = to.stream.WriteObject(fields)
		}
	}
	return nil
}
