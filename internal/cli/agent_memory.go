package cli

import (
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
)

// paceCollector lets a server's heap grow by 64 MiB plus 80% between
// collections, unless GOGC says otherwise. Go's default of 100% collects a small
// heap needlessly often, and doubles a large one.
func paceCollector(env []string) (undo func()) {
	if slices.ContainsFunc(env, func(entry string) bool { return strings.HasPrefix(entry, "GOGC=") }) {
		return func() {}
	}
	const percent, leastGrowth = 80, 64 << 20
	ballast := make([]byte, leastGrowth/percent*100) // It is never touched, so it takes no real memory.
	before := debug.SetGCPercent(percent)
	return func() {
		debug.SetGCPercent(before)
		runtime.KeepAlive(ballast)
	}
}
