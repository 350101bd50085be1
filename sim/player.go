package sim

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/drover-sched/drover/structs"
)

// Player runs the script language, which docs/simulator.md describes, on a
// cluster of its own.
type Player struct {
	cluster *Cluster
	out     bytes.Buffer
	jobs    map[string]*structs.Job // as the script last gave them

	sent     map[string]uint64 // by allocation: the number of its last report
	inFlight []structs.AllocReport
	isTwin   bool
}

// NewPlayer returns a player with a new cluster.
func NewPlayer(config Config) *Player {
	p := newPlayer()
	if config.Trace == nil {
		config.Trace = io.Discard
	}
	config.Trace = io.MultiWriter(&p.out, config.Trace)
	p.cluster = New(config)
	return p
}

func newPlayer() *Player {
	return &Player{jobs: map[string]*structs.Job{}, sent: map[string]uint64{}}
}

var anyID = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// Cluster returns the cluster that the player drives.
func (p *Player) Cluster() *Cluster { return p.cluster }

// Do runs one line, and returns the decisions that followed. A request that the
// engine refuses is an outcome like any other: an error is a fault in the line.
func (p *Player) Do(line string) (string, error) {
	line, _, _ = strings.Cut(line, "#")
	fields := strings.Fields(line)
	if len(fields) == 0 {
		return "", nil
	}
	read, known := verbs[fields[0]]
	if !known {
		return "", fmt.Errorf("unknown command %q", fields[0])
	}
	w := &words{list: fields[1:]}
	act := read(p, w)
	if err := w.done(); err != nil {
		return "", fmt.Errorf("%s: %w", fields[0], err)
	}
	p.out.Reset()
	err := act()
	if refusal, ok := errors.AsType[*structs.Error](err); ok {
		p.print("refused: %s", anyID.ReplaceAllString(strings.Join(strings.Fields(refusal.Error()), " "), "ID"))
		err = nil
	}
	return p.out.String(), err
}

func (p *Player) print(format string, args ...any) { fmt.Fprintf(&p.out, format+"\n", args...) }
