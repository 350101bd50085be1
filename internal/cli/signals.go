package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// outliveTerminal has a hang-up end a context rather than the process, which can then clean up, and outlives pipes.
func outliveTerminal(ctx context.Context) (_ context.Context, stop func()) {
	stopPipes, stopHangups := outlivePipes(), func() {}
	if !signal.Ignored(syscall.SIGHUP) {
		ctx, stopHangups = signal.NotifyContext(ctx, syscall.SIGHUP)
	}
	return ctx, func() {
		stopHangups()
		stopPipes()
	}
}

// outlivePipes has a write to a closed pipe fail, rather than end the process.
func outlivePipes() (stop func()) {
	brokenPipes := make(chan os.Signal, 1)
	signal.Notify(brokenPipes, syscall.SIGPIPE)
	return func() { signal.Stop(brokenPipes) }
}
