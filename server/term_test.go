package server

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/engine"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

func TestAFailedTermIsDiscardedAndAnotherBegins(t *testing.T) {
	for name, fault := range map[string]func(*term){
		"the engine panics": func(*term) { panic("a bug") },
		"the disk is full":  func(t *term) { t.commit = func(*state.Batch) error { return errors.New("no space left") } },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s, err := New(Config{})
				must.NoError(t, err)
				defer s.Close()

				_, err = write(t.Context(), s, nil, func(e *engine.Engine) (structs.Receipt, error) {
					defer fault(s.term.Load())
					return e.PutNamespace(structs.Namespace{Name: "lost"})
				})
				must.ErrorIs(t, err, structs.ErrUnavailable)
				synctest.Wait()
				must.False(t, s.Leads())

				time.Sleep(retryOffice)
				synctest.Wait()
				_, err = s.PutNamespace(t.Context(), structs.Namespace{Name: "kept"})
				must.NoError(t, err)
				must.Nil(t, s.store.Current().Namespace("lost"))
				must.NotNil(t, s.store.Current().Namespace("kept"))
			})
		})
	}
}
