package alert

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/base/redact"
	"github.com/rcf/rcf/jobs"
)

// A webhookMessage has text for Slack, and the same facts as data for other receivers.
type webhookMessage struct {
	Text string `json:"text"`
	// Markup is off, or Slack would show a_job_name in italics.
	Markup   bool      `json:"mrkdwn"`
	Project  string    `json:"project"`
	JobName  string    `json:"jobName"`
	JobID    string    `json:"jobId"`
	Failures int       `json:"failures"`
	Code     string    `json:"terminalErrorCode"`
	OpenedAt time.Time `json:"openedAt"`
	Reminder int       `json:"reminder"`
}

func newWebhook(env environment, variable, project string) (jobs.AlertSink, error) {
	address, err := env.address(variable)
	if err != nil {
		return nil, err
	}
	// Slack makes links and mentions of <...>, whether markup is on or not.
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	return func(ctx context.Context, alert jobs.Alert) error {
		return post(ctx, "the webhook in "+variable, address, retryAfterHeader, webhookMessage{
			Text: escape.Replace(describe(project, alert)), Project: project, JobName: alert.Job, JobID: alert.RunID,
			Failures: alert.Failures, Code: alert.Code, OpenedAt: alert.OpenedAt.UTC(), Reminder: alert.Reminder,
		})
	}, nil
}

// A telegramMessage has no parse_mode, so its text is plain.
type telegramMessage struct {
	Chat  string `json:"chat_id"`
	Topic int64  `json:"message_thread_id,omitzero"`
	Text  string `json:"text"`
}

func newTelegram(env environment, topic int64, project string) (jobs.AlertSink, error) {
	token, err := env.require(telegramTokenVariable)
	if err != nil {
		return nil, err
	}
	chat, err := env.require(telegramChatVariable)
	if err != nil {
		return nil, err
	}
	server := &url.URL{Scheme: "https", Host: "api.telegram.org"}
	if env.get(telegramAPIVariable) != "" {
		if server, err = env.address(telegramAPIVariable); err != nil {
			return nil, err
		}
	}
	address := server.JoinPath("bot"+url.PathEscape(token), "sendMessage")
	if topic == generalTopic {
		topic = 0
	}
	var secrets redact.Secrets
	secrets.Add(token)
	explain := func(response *http.Response) (string, time.Duration) {
		var answer telegramFailure
		_ = json.NewDecoder(io.LimitReader(response.Body, 1<<16)).Decode(&answer) // a proxy's page explains nothing
		reason := fmt.Sprintf("%.200s", secrets.Mask(answer.Description))
		if chat := answer.Parameters.NewChat; chat != 0 {
			reason += fmt.Sprintf("; set %s to %d", telegramChatVariable, chat)
		}
		return reason, time.Duration(answer.Parameters.RetryAfter) * time.Second
	}
	return func(ctx context.Context, alert jobs.Alert) error {
		return post(ctx, "Telegram", address, explain, telegramMessage{chat, topic, describe(project, alert)})
	}, nil
}

// generalTopic is the first topic of a forum. Telegram refuses its id, and sends a message without one there.
const generalTopic = 1

type telegramFailure struct {
	Description string `json:"description"`
	Parameters  struct {
		RetryAfter int32 `json:"retry_after"`
		NewChat    int64 `json:"migrate_to_chat_id"`
	} `json:"parameters"`
}

// An explainer reads a refusal: its reason, if that is safe to log, and any wait that it asks for.
type explainer func(*http.Response) (reason string, wait time.Duration)

func retryAfterHeader(response *http.Response) (string, time.Duration) {
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 31)
	return "", time.Duration(seconds) * time.Second
}

// post sends a message. If the receiver asks for a wait that ends before ctx does, it waits and sends again.
func post[T any](ctx context.Context, receiver string, address *url.URL, explain explainer, message T) error {
	for {
		wait, err := postOnce(ctx, receiver, address, explain, jsondoc.Compact(message))
		if deadline, _ := ctx.Deadline(); wait <= 0 || wait > time.Until(deadline) {
			return err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return err
		}
	}
}

func postOnce(ctx context.Context, receiver string, address *url.URL, explain explainer, body []byte) (wait time.Duration, _ error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), bytes.NewReader(body))
	if err != nil {
		return 0, fmt.Errorf("%s has an address that cannot be used", receiver)
	}
	request.Header.Set("Content-Type", "application/json")
	// A redirect would turn the POST into a GET, which succeeds without delivering anything.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return 0, fmt.Errorf("%s %s", receiver, withoutAddress(err))
	}
	defer response.Body.Close()
	if response.StatusCode/100 == 2 {
		return 0, nil
	}
	err = fmt.Errorf("%s answered %d %s", receiver, response.StatusCode, http.StatusText(response.StatusCode))
	reason, wait := explain(response)
	if reason != "" {
		err = fmt.Errorf("%w: %s", err, reason)
	}
	if wait > 0 {
		err = fmt.Errorf("%w (it asked for a wait of %s)", err, wait)
	}
	return wait, err
}

// withoutAddress describes a failed request, whose own text contains the address, which is secret.
func withoutAddress(err error) string {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "has a host name that does not resolve"
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "has a certificate that is not trusted"
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return "did not answer in time"
	}
	return "could not be reached"
}
