package sim

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/drover-sched/drover/sim/internal/check"
	"github.com/drover-sched/drover/state"
)

// Violation is the error of a run in which the engine broke an invariant.
type Violation struct {
	Invariant int      // as docs/invariants.md numbers them; 0 for a panic, or an engine that does not come to rest
	Detail    string   // what was wrong, for people
	Line      string   // the command that showed it, which may be one that heals the cluster
	Seed      uint64   // of the run
	Script    []string // replays it, with that seed
}

// Error names the invariant, the line that broke it and how.
func (v *Violation) Error() string {
	what := fmt.Sprintf("invariant %d is broken", v.Invariant)
	if v.Invariant == 0 {
		what = "the engine broke down"
	}
	return fmt.Sprintf("%s at %q: %s", what, v.Line, v.Detail)
}

// Replay plays a script and then heals the cluster, checking every invariant on
// the way. It returns a [*Violation], or an error that names a faulty line, or nil.
//
// The trace also receives each line, and what it prints.
func Replay(script []string, config Config) error {
	if len(config.Plugins) > 0 {
		return errors.New("the checks do not model plug-ins; use a Player")
	}
	return newTrial(config).run(slices.Values(script))
}

// trial is one checked run.
type trial struct {
	config  Config
	player  *Player
	checker *check.Checker

	script []string          // as given
	played []string          // that, and then the lines that healed the cluster
	states []*state.Snapshot // after each of those
	line   string            // being played
}

func newTrial(config Config) *trial {
	t := &trial{config: config, player: quietPlayer(config), checker: check.New()}
	if config.Trace != nil {
		config.Trace = nil
		t.player = NewPlayer(config)
	}
	t.player.cluster.observers = append(t.player.cluster.observers, t.checker.Commit)
	return t
}

// quietPlayer saves the cost of wording its decisions.
func quietPlayer(config Config) *Player {
	p := newPlayer()
	p.cluster = New(Config{Seed: config.Seed, Start: config.Start})
	return p
}

func (t *trial) run(script iter.Seq[string]) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = t.violation(0, fmt.Sprintf("%v\n%s", cause, debug.Stack()))
		}
	}()
	for line := range script {
		t.script = append(t.script, line)
		if err := t.play(line); err != nil {
			return err
		}
		if len(t.script)%probeEvery == 0 {
			if err := t.probe(); err != nil {
				return err
			}
		}
	}
	if err := t.probe(); err != nil {
		return err
	}
	for line := range healing(t.player.cluster) {
		if err := t.play(line); err != nil {
			return err
		}
	}
	t.checker.Converged(t.player.cluster.State(), t.player.cluster.now)
	if err := t.verdict(); err != nil {
		return err
	}
	if err := t.repeat(); err != nil {
		return err
	}
	return t.compareTwin()
}

func (t *trial) play(line string) error {
	c := t.player.cluster
	index, now := c.State().Index(), c.now
	t.line = line
	t.trace("> " + line + "\n")
	t.player.out.Reset()
	defer func() { t.trace(t.player.out.String()) }() // even after a panic
	if _, err := t.player.Do(line); err != nil {
		return fmt.Errorf("line %d: %w", len(t.script), err)
	}
	t.played, t.states = append(t.played, line), append(t.states, c.State())
	if c.atRest() && (c.State().Index() > index || c.now.After(now) || strings.Contains(line, "release")) {
		t.checker.Rest(c.State(), c.now, c.engine.Reservation())
	}
	return t.verdict()
}

func (t *trial) trace(text string) {
	if t.config.Trace != nil {
		_, _ = io.WriteString(t.config.Trace, text)
	}
}

func (t *trial) verdict() error {
	if found := t.checker.Violation; found != nil {
		return t.violation(found.Invariant, found.Detail)
	}
	return nil
}

func (t *trial) violation(invariant int, detail string) error {
	return &Violation{invariant, detail, t.line, t.config.Seed, t.script}
}

// repeat plays the same lines again, as a leader where the first run was a
// follower, and expects the same snapshot.
func (t *trial) repeat() error {
	again := quietPlayer(t.config)
	again.cluster.leads = true
	for _, t.line = range t.played {
		_, err := again.Do(t.line)
		insist(err)
	}
	if !bytes.Equal(again.cluster.save().Bytes(), t.player.cluster.save().Bytes()) {
		return t.violation(16, "the same seed gave another snapshot")
	}
	return nil
}

func (t *trial) compareTwin() error {
	first := slices.IndexFunc(t.played, func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "twin") })
	if first < 0 {
		return nil
	}
	twin := quietPlayer(t.config)
	twin.isTwin, twin.cluster.leads = true, true
	var difference string
	var forgotten []string
	for i, line := range t.played {
		if t.line = line; revives(line, forgotten) || i > 0 && dependsOnAny(t.states[i], t.states[i-1].Index(), forgotten) {
			return nil
		}
		_, err := twin.Do(line)
		if insist(err); i < first {
			continue
		}
		t.checker.Tally["line compared with the twin"]++
		if difference, forgotten = outcomeOf(t.states[i]).compare(outcomeOf(twin.cluster.State())); difference != "" {
			return t.violation(16, difference)
		}
	}
	return nil
}
