package engine_test

import (
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/engine"
	"github.com/drover-sched/drover/internal/ids"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

func TestANewLeaderForgetsATokenAnHourAfterItExpires(t *testing.T) {
	now, w := time.Unix(1e9, 0).UTC(), state.NewWriter(state.Empty())
	token := structs.ACLToken{AccessorID: "a", Type: structs.TokenManagement, Expires: now}
	w.Apply(now, state.PutToken{Token: token, SecretHash: state.HashSecret("s")})
	e := engine.New(engine.Config{IDs: ids.Seeded(1, 2)}, w.Snapshot(), now)
	keptAfter := func(wait time.Duration) bool {
		e.SetTime(now.Add(wait))
		e.Tick()
		_, err := e.UpdateToken(token)
		return err == nil
	}
	must.True(t, keptAfter(time.Hour-time.Second))
	must.False(t, keptAfter(time.Hour))
}
