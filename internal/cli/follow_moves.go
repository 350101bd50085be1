package cli

import (
	"fmt"
	"net/url"
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/cli/connection"
	"github.com/drover-sched/drover/internal/cli/output"
	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/internal/words"
	"github.com/drover-sched/drover/structs"
)

// moveState is how far a planned move has come.
type moveState int

const (
	moveUnderWay moveState = iota
	moveMade
	moveFailed
)

// movesView prints each step of a rebalance's moves.
type movesView struct {
	*session
	told                   map[string]string // the last news of each allocation
	made, settled, planned int
}

// followMoves returns once each move is made or given up. All jobs move at once, and are reported one by one.
func (s *session) followMoves(moves []wire.Move) error {
	var jobs []structs.JobKey
	byJob := map[structs.JobKey][]wire.Move{}
	for _, move := range moves {
		job := structs.JobKey{Namespace: move.Namespace, ID: move.JobID}
		if byJob[job] == nil {
			jobs = append(jobs, job)
		}
		byJob[job] = append(byJob[job], move)
	}
	v := &movesView{session: s, told: map[string]string{}, planned: len(moves)}
	defer s.out.Erase()
	s.out.Linef("")
	for _, job := range jobs {
		err := v.followJob(job, byJob[job])
		if connection.IsForbidden(err) {
			s.out.Linef("The moves go on, but this token may not read job %q to follow them.", job.ID)
			return nil
		} else if err != nil {
			return err
		}
	}
	if s.out.Linef("Moved %d of %s", v.made, words.Count(len(moves), "allocation")); v.made < len(moves) {
		return exitUnplaced
	}
	return nil
}

func (v *movesView) followJob(job structs.JobKey, moves []wire.Move) error {
	s := v.in(job.Namespace)
	changes := watch(s, reader[[]*wire.AllocStub](s, "/v1/job/"+url.PathEscape(job.ID)+"/allocations"))
	_, err := changes.until(func(list []*wire.AllocStub) bool {
		allocs := make(map[string]*wire.AllocStub, len(list))
		for _, alloc := range list {
			allocs[alloc.ID] = alloc
		}
		if moves = slices.DeleteFunc(moves, func(move wire.Move) bool { return v.show(move, allocs) != moveUnderWay }); len(moves) > 0 {
			s.pause(rolloutPace)
		}
		return len(moves) == 0
	})
	return err
}

func (v *movesView) show(move wire.Move, allocs map[string]*wire.AllocStub) moveState {
	old := allocs[move.AllocID]
	state, news := moveNews(old, allocs[valueOf(old).NextAllocation])
	if news != v.told[move.AllocID] {
		v.told[move.AllocID] = news
		v.newsf("Allocation %s (%s) %s", v.id(move.AllocID), move.Name, news)
	}
	if state == moveMade {
		v.made++
	}
	if state != moveUnderWay {
		v.settled++
	}
	v.out.RedrawLine(output.Bar(v.settled, v.planned), fmt.Sprintf("%d of %d moved", v.made, v.planned))
	return state
}

// moveNews judges a move by its allocation and the one that replaces it, either of which may be nil.
func moveNews(old, next *wire.AllocStub) (moveState, string) {
	switch {
	case old == nil:
		return moveFailed, "no longer exists"
	case next == nil && old.MoveTo != "":
		return moveUnderWay, "waits its turn to move"
	case next == nil && old.DesiredStatus != api.AllocDesiredStatusRun:
		return moveFailed, words.Aside("was stopped before it could move", old.DesiredDescription)
	case next == nil:
		return moveFailed, "stays where it is, as its move was given up"
	case next.ClientStatus == api.AllocClientStatusPending || next.ClientStatus == api.AllocClientStatusRunning && old.Handover != "":
		return moveUnderWay, "is moving to " + next.NodeName
	case next.ClientStatus == api.AllocClientStatusRunning:
		return moveMade, "has moved to " + next.NodeName
	}
	return moveFailed, fmt.Sprintf("was replaced on %s by an allocation that is %s", next.NodeName, next.ClientStatus)
}
