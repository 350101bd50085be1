package server

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/drover-sched/drover/internal/backup"
	"github.com/drover-sched/drover/internal/backup/contents"
	"github.com/drover-sched/drover/internal/keyring"
	"github.com/drover-sched/drover/internal/replica"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// restore is the leader's part. It takes other writes until the whole backup has been checked.
func (s *Server) restore(ctx context.Context, from io.Reader, options structs.RestoreOptions) (receipt structs.Receipt, _ error) {
	spool, err := s.replica.NewSpool()
	if err != nil {
		return receipt, err
	}
	defer spool.Close()
	size, err := io.Copy(spool, io.LimitReader(from, backup.MaxBytes+1))
	if err != nil {
		return receipt, fmt.Errorf("cannot take in the snapshot: %w", err)
	} else if size > backup.MaxBytes {
		return receipt, structs.ErrInvalid.Withf("the snapshot is over the limit of %d GiB", backup.MaxBytes>>30)
	}
	file := func() io.Reader { return bufio.NewReader(io.NewSectionReader(spool, 0, size)) }

	st, meta, err := contents.Unpack(file())
	if err != nil {
		return receipt, err
	}
	if meta.Redacted {
		return receipt, structs.ErrInvalid.Withf("the snapshot was saved without its variables, tokens and nodes' secrets, so it cannot be restored")
	}
	index, variables := st.Index(), contents.VariablesByKey(st)
	lost, err := s.gatherKeys(ctx, variables, options)
	if err != nil {
		return receipt, err
	}
	header := state.Restore{LeastIndex: backup.IndexAfter(index, time.Since(meta.CreateTime)), LostKeys: lost}.Header()
	err = s.betweenTerms(ctx, func(office *replica.Office) error {
		_, err := backup.Read(file(), func(meta backup.Meta, saved io.Reader) error {
			return office.CommitFrom(io.MultiReader(bytes.NewReader(header), saved), int64(len(header))+meta.Size)
		})
		if err != nil {
			return structs.ErrUnavailable.Withf("the restore was interrupted, and has either been made whole or not at all: %v", err)
		}
		receipt.Index = s.store.Current().Index()
		s.config.Logger.Warn("restored a snapshot", "taken", meta.CreateTime, "its_index", index, "index", receipt.Index)
		return nil
	})
	for _, id := range lost {
		receipt.Warnings = append(receipt.Warnings, structs.Problem{Message: fmt.Sprintf("variables left out for want of key %s: %d", id, variables[id])})
	}
	return receipt, err
}

// gatherKeys leaves a majority of the servers with the keys that a backup needs, but for those that it returns.
func (s *Server) gatherKeys(ctx context.Context, needed map[string]int, options structs.RestoreOptions) (lost []string, _ error) {
	var offered keyring.Ring
	if options.Keyring != nil {
		if err := offered.Import(options.Keyring); err != nil {
			return nil, structs.ErrInvalid.Withf("the keyring is refused: %v", err)
		}
	}
	if err := s.replica.SwapKeys(ctx); err != nil {
		return nil, err
	}
	lost = slices.DeleteFunc(slices.Sorted(maps.Keys(needed)), func(id string) bool {
		return s.keys.Check(id) == nil || offered.Check(id) == nil
	})
	if len(lost) > 0 && !options.DropLockedVariables {
		return nil, structs.ErrConflict.Withf("the snapshot's variables need a key that this cluster lacks (%.200s), so nothing was restored.\n"+
			"Give `drover operator snapshot restore` the old cluster's keys with -keyring FILE: a saved keyring, or keyring.json from one of its servers.\n"+
			"If they are lost for good, -drop-locked-variables restores all but those variables", strings.Join(lost, ", "))
	}
	if !offered.Empty() {
		if err := s.keys.Import(options.Keyring); err != nil {
			return nil, err
		}
	}
	return lost, s.replica.ShareKeys(ctx)
}

// interlude is a cause for a term to end: work that needs the office to itself.
type interlude struct {
	work    func(*replica.Office) error
	failure error
	over    chan struct{}
}

func (*interlude) Error() string { return "a snapshot is being restored" }

// betweenTerms ends the term, has some work done, and returns once the next term has
// begun on the state that the work left.
func (s *Server) betweenTerms(ctx context.Context, work func(*replica.Office) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	pause := &interlude{work: work, over: make(chan struct{})}
	t := s.term.Load()
	if t != nil {
		t.end(pause)
	}
	if t == nil || !errors.Is(context.Cause(t.ctx), pause) {
		return structs.ErrUnavailable.Withf("the server has stopped leading, so nothing was restored")
	}
	<-pause.over
	return pause.failure
}
