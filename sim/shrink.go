package sim

import (
	"context"
	"errors"
	"slices"
	"strings"
)

// shrink returns a violation of the same invariant, by a script from which no
// line and no word can be taken, or by the shortest found before ctx ends.
func shrink(ctx context.Context, v *Violation, replay func([]string, Config) error) *Violation {
	try := func(script []string) {
		if ctx.Err() != nil {
			return
		}
		found, broken := errors.AsType[*Violation](replay(script, Config{Seed: v.Seed}))
		if broken && found.Invariant == v.Invariant {
			v = found
		}
	}
	for before := (*Violation)(nil); before != v; {
		before = v
		for size := max(1, len(v.Script)/4); size > 0; size /= 2 {
			for end := len(v.Script); end > 0; end = min(end-size, len(v.Script)) {
				try(slices.Delete(slices.Clone(v.Script), max(0, end-size), end))
			}
		}
		for i := 0; i < len(v.Script); i++ {
			for word := len(strings.Fields(v.Script[i])) - 1; word > 0 && i < len(v.Script); word-- {
				try(withoutWord(v.Script, i, word))
			}
		}
	}
	return v
}

func withoutWord(script []string, line, word int) []string {
	script = slices.Clone(script)
	script[line] = strings.Join(slices.Delete(strings.Fields(script[line]), word, word+1), " ")
	return script
}
