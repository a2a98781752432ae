// Package alert sends failure alerts to a JSON webhook, such as Slack's, or to Telegram.
//
//	sink, err := alert.New(os.Getenv, "shop", alert.Route{TelegramTopic: 42})
//
// Addresses and tokens come from the environment. No error holds them. Of a
// server's answer, an error has only the status, and Telegram's explanation.
package alert

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/rcf/rcf/jobs"
)

// VariablePrefix starts the name of every variable that this package reads.
const VariablePrefix = "RCF_ALERT_"

const (
	webhookVariable       = VariablePrefix + "WEBHOOK_URL"
	telegramTokenVariable = VariablePrefix + "TELEGRAM_TOKEN"
	telegramChatVariable  = VariablePrefix + "TELEGRAM_CHAT"
	telegramAPIVariable   = VariablePrefix + "TELEGRAM_API"
)

// A Route is where one job's alerts go. The zero Route is the default sink.
type Route struct {
	// Webhook is a name: "billing" has its address in RCF_ALERT_WEBHOOK_URL_BILLING.
	Webhook       string `json:"webhook"`
	TelegramTopic int64  `json:"telegramTopic"`
}

// Check refuses a webhook's name that cannot be part of a variable's. It may be a secret address, so it is not quoted.
func (r Route) Check() error {
	if strings.Trim(r.variableSuffix(), "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != "" {
		return fmt.Errorf(`is not a name; write one such as "billing", and put the address in %s_BILLING`, webhookVariable)
	}
	return nil
}

func (r Route) variableSuffix() string {
	return strings.ToUpper(strings.ReplaceAll(r.Webhook, "-", "_"))
}

// New returns a route's sink, or says which variable is missing or wrong. Alerts name the project.
func New(getenv func(string) string, project string, route Route) (jobs.AlertSink, error) {
	env := environment(getenv)
	switch {
	case route.Webhook != "":
		return newWebhook(env, webhookVariable+"_"+route.variableSuffix(), project)
	case route.TelegramTopic != 0:
		return newTelegram(env, route.TelegramTopic, project)
	case env.get(webhookVariable) != "":
		return newWebhook(env, webhookVariable, project)
	case env.get(telegramTokenVariable) != "":
		return newTelegram(env, 0, project)
	}
	return nil, errors.New("neither " + webhookVariable + " nor " + telegramTokenVariable + " is set")
}

type environment func(string) string

// get trims the line end that a secret has if it was read from a file.
func (e environment) get(name string) string { return strings.TrimSpace(e(name)) }

func (e environment) require(name string) (string, error) {
	if e.get(name) == "" {
		return "", errors.New(name + " is not set")
	}
	return e.get(name), nil
}

func (e environment) address(name string) (*url.URL, error) {
	text, err := e.require(name)
	if err != nil {
		return nil, err
	}
	address, err := url.Parse(text)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, errors.New(name + " is not an http:// or https:// address")
	}
	return address, nil
}

// describe formats an alert as plain text.
func describe(project string, alert jobs.Alert) string {
	verb := "has failed"
	if alert.Reminder > 0 {
		verb = "is still failing: it has failed"
	}
	times := fmt.Sprintf("%d times in a row", alert.Failures)
	if alert.Failures == 1 {
		times = "once"
	}
	return fmt.Sprintf("%.200s: job %s %s %s. Last code: %s. Last run: %s. Open since %s.",
		project, alert.Job, verb, times, alert.Code, alert.RunID, alert.OpenedAt.UTC().Format(time.RFC3339))
}
