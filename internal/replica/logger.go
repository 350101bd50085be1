package replica

import (
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
)

// raftLogger keeps raft's account of elections and of each failed message for those
// who ask for debug output. The replica tells of each change once, in its own words.
func raftLogger(parent hclog.Logger) hclog.Logger {
	logger := parent.Named("raft")
	if logger.IsDebug() {
		return logger
	}
	return quietLogger{logger}
}

type quietLogger struct{ hclog.Logger }

var networkTrouble = []string{
	"failed to heartbeat", "failed to appendEntries", "failed to make request", "failed to decode incoming", "failed to flush response",
}

func (quietLogger) Info(string, ...any) {}
func (quietLogger) Warn(string, ...any) {}

func (l quietLogger) Error(message string, args ...any) {
	if !slices.ContainsFunc(networkTrouble, func(start string) bool { return strings.HasPrefix(message, start) }) {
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
