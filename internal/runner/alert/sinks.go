package alert

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/jobs"
)

// A webhookMessage has text for Slack, and the same facts as data for other receivers.
type webhookMessage struct {
	Text string `json:"text"`
	// Markup is off, or Slack would set a_job_name in italics.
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
		return post(ctx, "the webhook in "+variable, address, webhookMessage{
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
	return func(ctx context.Context, alert jobs.Alert) error {
		return post(ctx, "Telegram", address, telegramMessage{chat, topic, describe(project, alert)})
	}, nil
}

func post[T any](ctx context.Context, receiver string, address *url.URL, message T) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), bytes.NewReader(jsondoc.Compact(message)))
	if err != nil {
		return fmt.Errorf("%s has an address that cannot be used", receiver)
	}
	request.Header.Set("Content-Type", "application/json")
	// A redirect would turn the POST into a GET, whose success delivers nothing.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return fmt.Errorf("%s %s", receiver, withoutAddress(err))
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("%s answered %d %s", receiver, response.StatusCode, http.StatusText(response.StatusCode))
	}
	return nil
}

// withoutAddress classes a failed request, whose own text holds the address and so the secret.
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
