package alert_test

import (
	"context"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/rcf/rcf/internal/runner/alert"
	"github.com/rcf/rcf/internal/testenv"
	"github.com/rcf/rcf/jobs"
)

var raised = jobs.Alert{Job: "send_email", Failures: 3, Code: "timeout", RunID: "r1", OpenedAt: time.Date(2026, 3, 8, 7, 0, 0, 0, time.UTC)}

// everySink points all of the variables at one server, each with a secret.
func everySink(server string) map[string]string {
	return map[string]string{
		"RCF_ALERT_WEBHOOK_URL":         server + "/default/s3cret\n",
		"RCF_ALERT_WEBHOOK_URL_ON_CALL": server + "/on-call/s3cret",
		"RCF_ALERT_TELEGRAM_API":        server,
		"RCF_ALERT_TELEGRAM_TOKEN":      "1:s3cret",
		"RCF_ALERT_TELEGRAM_CHAT":       "-100",
	}
}

func send(ctx context.Context, env map[string]string, route alert.Route) error {
	sink, err := alert.New(func(name string) string { return env[name] }, "<!channel> & co", route)
	if err != nil {
		return err
	}
	return sink(ctx, raised)
}

func TestEachRouteSendsOneMessage(t *testing.T) {
	const (
		facts    = `: job send_email has failed 3 times in a row. Last code: timeout. Last run: r1. Open since 2026-03-08T07:00:00Z."`
		telegram = `"text":"<!channel> & co` + facts + `}`
		webhook  = `{"text":"&lt;!channel&gt; &amp; co` + facts + `,"mrkdwn":false,"project":"<!channel> & co","jobName":"send_email",` +
			`"jobId":"r1","failures":3,"terminalErrorCode":"timeout","openedAt":"2026-03-08T07:00:00Z","reminder":0}`
	)
	for _, c := range []struct {
		route             alert.Route
		unset, path, body string
	}{
		{path: "/default/s3cret", body: webhook},
		{route: alert.Route{Webhook: "on-call"}, path: "/on-call/s3cret", body: webhook},
		{route: alert.Route{TelegramTopic: 42}, path: "/bot1:s3cret/sendMessage", body: `{"chat_id":"-100","message_thread_id":42,` + telegram},
		{route: alert.Route{TelegramTopic: 1}, path: "/bot1:s3cret/sendMessage", body: `{"chat_id":"-100",` + telegram},
		{unset: "RCF_ALERT_WEBHOOK_URL", path: "/bot1:s3cret/sendMessage", body: `{"chat_id":"-100",` + telegram},
	} {
		var got []string
		server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			got = append(got, r.Method, r.URL.Path, r.Header.Get("Content-Type"), string(body))
		}))
		env := everySink(server.URL)
		delete(env, c.unset)
		testenv.Must(t, send(t.Context(), env, c.route))
		server.Close()
		if got, want := strings.Join(got, " "), "POST "+c.path+" application/json "+c.body; got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestErrorsHoldNoSecret(t *testing.T) {
	serve := func(handler http.HandlerFunc) string {
		server := httptest.NewServer(handler)
		t.Cleanup(server.Close)
		return server.URL
	}
	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	for want, server := range map[string]string{
		"answered 403":         serve(func(w http.ResponseWriter, r *http.Request) { http.Error(w, r.URL.Path, http.StatusForbidden) }),
		"answered 302":         serve(func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/s3cret", http.StatusFound) }),
		"could not be reached": serve(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }),
		"in time":              serve(func(http.ResponseWriter, *http.Request) {}),
		"is not trusted":       untrusted.URL,
		"is not an http":       "s3cret\x7f",
	} {
		ctx := t.Context()
		if want == "in time" {
			expired, cancel := context.WithTimeout(ctx, 0)
			t.Cleanup(cancel)
			ctx = expired
		}
		for _, route := range []alert.Route{{}, {TelegramTopic: 42}} {
			err := send(ctx, everySink(server), route)
			if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") || strings.Contains(err.Error(), "127.0.0.1") {
				t.Errorf("%+v: got %v, want only %q", route, err, want)
			}
		}
	}
}

func TestTelegramsAnswerIsUsed(t *testing.T) {
	answers := make(chan string, 2)
	answers <- `{"ok": false, "description": "Too Many Requests", "parameters": {"retry_after": 1}}`
	answers <- `{"ok": false, "description": "slow down, 1:s3cret", "parameters": {"retry_after": 600}}`
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, <-answers, http.StatusTooManyRequests) }))
	defer server.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	const want = "Telegram answered 429 Too Many Requests: slow down, *** (it asked for a wait of 10m0s)"
	if err := send(ctx, everySink(server.URL), alert.Route{TelegramTopic: 42}); err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
}

func TestAMissingVariableIsNamed(t *testing.T) {
	env := map[string]string{"RCF_ALERT_TELEGRAM_CHAT": "-100"}
	for route, want := range map[alert.Route]string{
		{}:                   "neither RCF_ALERT_WEBHOOK_URL nor RCF_ALERT_TELEGRAM_TOKEN is set",
		{Webhook: "billing"}: "RCF_ALERT_WEBHOOK_URL_BILLING is not set",
		{TelegramTopic: 1}:   "RCF_ALERT_TELEGRAM_TOKEN is not set",
	} {
		if _, err := alert.New(func(name string) string { return env[name] }, "shop", route); err == nil || err.Error() != want {
			t.Errorf("%+v: got %v", route, err)
		}
	}
}
