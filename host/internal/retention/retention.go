// Package retention removes finished work once it is old, or takes too much room.
package retention

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/journal"
	"github.com/hookcell/hookcell/host/internal/session"
	"github.com/hookcell/hookcell/host/internal/units"
)

const (
	day     = 24 * time.Hour
	forever = 100 * 365 * day

	// The journal can grow by megabytes a second. Sessions are bounded by budgets.
	journalInterval  = 10 * time.Second
	sessionsInterval = 15 * time.Minute
)

// Config is the section retention. Zero lifts a limit.
type Config struct {
	Deliveries  time.Duration `koanf:"deliveries"`
	JournalSize units.Bytes   `koanf:"journalSize"`
	// These count from the end of a session.
	SessionFiles time.Duration `koanf:"sessionFiles"`
	SessionLogs  time.Duration `koanf:"sessionLogs"`
	Sessions     time.Duration `koanf:"sessions"`
}

// DefaultConfig keeps a month of deliveries to rehearse a rule against, and an
// agent's files over a weekend.
func DefaultConfig() Config {
	return Config{Deliveries: 30 * day, JournalSize: 4 * units.GiB, SessionFiles: 3 * day, SessionLogs: 30 * day, Sessions: 90 * day}
}

// Validate names the key that is wrong, relative to the section.
func (c Config) Validate() error {
	switch {
	case c.JournalSize < 0:
		return errors.New("journalSize must not be negative")
	case c.Sessions != 0 && c.Sessions < session.MinRecordAge:
		return fmt.Errorf("sessions must be at least %s, since a provider may resend a delivery for that long", api.Duration(session.MinRecordAge))
	}
	return nil
}

// sessions keeps a session while its delivery can be replayed, which would
// otherwise make a second one.
func (c Config) sessions() session.Retention {
	return session.Retention{
		Files: cmp.Or(c.SessionFiles, forever), Logs: cmp.Or(c.SessionLogs, forever),
		Records: max(cmp.Or(c.Sessions, forever), cmp.Or(c.Deliveries, forever)),
	}
}

// Service prunes on every node, since each has files that only it can remove.
type Service struct {
	// Config is asked before each round.
	Config   func() Config
	Journal  *journal.Journal
	Sessions *session.Service
	Logger   hclog.Logger
}

// RunJournal prunes deliveries, at once and then regularly, until ctx ends.
func (s *Service) RunJournal(ctx context.Context) error {
	return s.repeat(ctx, journalInterval, "deliveries", func(c Config) error {
		cutoff := time.Now().Add(-cmp.Or(c.Deliveries, forever))
		removed, err := s.Journal.Prune(ctx, cutoff, cmp.Or(int64(c.JournalSize), math.MaxInt64))
		if removed > 0 {
			s.Logger.Debug("removed old deliveries", "count", removed)
		}
		return err
	})
}

// RunSessions does the same for sessions.
func (s *Service) RunSessions(ctx context.Context) error {
	return s.repeat(ctx, sessionsInterval, "sessions", func(c Config) error { return s.Sessions.Prune(ctx, c.sessions()) })
}

func (s *Service) repeat(ctx context.Context, interval time.Duration, what string, prune func(Config) error) error {
	for {
		if err := prune(s.Config()); err != nil && ctx.Err() == nil {
			s.Logger.Warn("cannot remove old "+what, "error", err)
		}
		select {
		case <-time.After(interval):
		case <-ctx.Done():
			return nil
		}
	}
}
