package jobs

import (
	"context"
	"errors"
	"log/slog"

	"github.com/rcf/rcf/jobs/internal/store"
)

// logError reports a background failure by its cause. An error's own text may contain job data.
func (c *Client) logError(message string, err error) {
	if err != nil && !errors.Is(err, context.Canceled) {
		c.config.Logger.Error(message, "cause", store.Cause(err))
	}
}

// engineLog forwards River's log with only its fixed messages and its numbers. Its other
// attributes quote errors, addresses and host names. Its routine messages are demoted to debug.
type engineLog struct{ next slog.Handler }

func demote(level slog.Level) slog.Level {
	if level < slog.LevelWarn {
		return slog.LevelDebug
	}
	return level
}

func (l engineLog) Enabled(ctx context.Context, level slog.Level) bool {
	return l.next.Enabled(ctx, demote(level))
}

func (l engineLog) Handle(ctx context.Context, record slog.Record) error {
	level := demote(record.Level)
	if !l.next.Enabled(ctx, level) {
		return nil
	}
	clean := slog.NewRecord(record.Time, level, record.Message, record.PC)
	record.Attrs(func(attr slog.Attr) bool {
		switch attr.Value.Kind() {
		case slog.KindInt64, slog.KindUint64, slog.KindDuration, slog.KindBool:
			clean.AddAttrs(attr)
		default:
			if err, ok := attr.Value.Any().(error); ok {
				clean.Add("cause", store.Cause(err))
			}
		}
		return true
	})
	return l.next.Handle(ctx, clean)
}

func (l engineLog) WithAttrs([]slog.Attr) slog.Handler { return l }
func (l engineLog) WithGroup(string) slog.Handler      { return l }
