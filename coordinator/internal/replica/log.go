package replica

import (
	"context"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
)

// raftLogger passes Raft's errors to log as warnings, and the rest of what it says as debugging.
func raftLogger(log *slog.Logger) hclog.Logger {
	logger := hclog.NewInterceptLogger(&hclog.LoggerOptions{Output: io.Discard, Level: hclog.Off})
	logger.RegisterSink(&logSink{log: log, said: map[string]time.Time{}})
	return logger
}

type logSink struct {
	log  *slog.Logger
	mu   sync.Mutex
	said map[string]time.Time
}

func (s *logSink) Accept(_ string, from hclog.Level, message string, args ...any) {
	level := slog.LevelDebug
	s.mu.Lock()
	if from >= hclog.Error && time.Since(s.said[message]) > time.Minute { // a dead peer draws several a second
		level, s.said[message] = slog.LevelWarn, time.Now()
	}
	s.mu.Unlock()
	s.log.Log(context.Background(), level, "raft: "+message, args...)
}
