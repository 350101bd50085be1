package state_test

import (
	"slices"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

func TestWithoutSecrets(t *testing.T) {
	w := state.NewWriter(state.Empty())
	w.Apply(time.Unix(1, 0),
		state.PutNode{ID: "n1", Spec: testutil.NodeSpec(), SecretHash: state.HashSecret(testutil.Auth("n1").Secret)},
		state.PutToken{Token: structs.ACLToken{AccessorID: "t"}, SecretHash: []byte("secret-token")},
		state.PutVariable{Variable: &structs.SealedVariable{KeyID: "secret-key"}},
		state.PutJob{Job: testutil.Job("web", 1), Source: &structs.JobSource{Text: "secret-source"}, Keep: 1},
		state.PutAnswer{Answer: state.Answer{Slot: "s", Encoded: []byte("secret-answer")}})
	whole := w.Snapshot()
	secretsIn := func(s *state.Snapshot) []bool {
		_, refusal := s.Authenticate(testutil.Auth("n1"))
		variables := slices.Collect(s.Variables(structs.VariableKey{Namespace: "*"}))
		return []bool{refusal == nil, s.Token("t") != nil, variables != nil, s.JobSource(key("web"), 0) != nil, s.Answer("s") != nil}
	}
	redacted := loaded(t, saved(t, whole.WithoutSecrets()))
	must.SliceNotContains(t, secretsIn(redacted), true)
	must.SliceNotContains(t, secretsIn(whole), false)
	must.NotNil(t, redacted.Job(key("web")))

	auth := structs.NodeAuth{ID: "n1", Secret: "known"}
	_, err := whole.WithNodeSecret("known").Authenticate(auth)
	must.NoError(t, err)
	_, err = whole.Authenticate(auth)
	must.ErrorIs(t, err, structs.ErrDenied)
}
