package replica

import (
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
)

// raftLogger keeps raft's account of elections and of each failed message for those
// who ask for debug output. The replica tells of each change once, in its own words.
func raftLogger(parent hclog.Logger) hclog.Logger { return quietLogger{parent.Named("raft")} }

type quietLogger struct{ hclog.Logger }

var routineTrouble = []string{
	"failed to heartbeat", "failed to appendEntries", "failed to make request", "failed to decode incoming", "failed to flush response",
	"peer has newer term",
}

func (l quietLogger) Info(message string, args ...any) { l.Debug(message, args...) }
func (l quietLogger) Warn(message string, args ...any) { l.Debug(message, args...) }

func (l quietLogger) Error(message string, args ...any) {
	if slices.ContainsFunc(routineTrouble, func(start string) bool { return strings.HasPrefix(message, start) }) {
		l.Debug(message, args...)
	} else {
		l.Logger.Error(message, args...)
	}
}

// leaderLogger drops the errors of work that a change of leader has cut short.
type leaderLogger struct {
	hclog.Logger
	replica *Replica
}

func (l leaderLogger) Error(message string, args ...any) {
	if r := l.replica; r.open.Err() == nil && r.raft.State() == raft.Leader {
		l.Logger.Error(message, args...)
	}
}

// troubleLog tells of trouble with a server when it begins, and then now and again.
type troubleLog struct {
	logger hclog.Logger
	told   map[string]time.Time // by address
}

const retellAfter = 30 * time.Second

func (l *troubleLog) update(troubles map[string]error) {
	told := map[string]time.Time{}
	for address, err := range troubles {
		if told[address] = l.told[address]; time.Since(told[address]) > retellAfter {
			told[address] = time.Now()
			l.logger.Warn("cannot work with a server; will keep trying", "address", address, "error", err)
		}
	}
	l.told = told
}
