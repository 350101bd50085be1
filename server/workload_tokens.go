package server

import (
	"context"
	"encoding/base64"
	"errors"
	"strings"

	"github.com/drover-sched/drover/internal/acl"
	"github.com/drover-sched/drover/internal/acl/gate"
	"github.com/drover-sched/drover/internal/codec"
	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/structs"
)

// signedTask is the content of a workload token. The variables' keyring signs it: the
// signature is an empty variable, sealed under a key that names the task. No real
// variable can have that key, as it is in no namespace.
type signedTask struct {
	Task      structs.TaskRef
	KeyID     string
	Signature []byte
}

const maxWorkloadTokenBytes = 2048

func placeOfSignature(task structs.TaskRef) structs.VariableInfo {
	return structs.VariableInfo{VariableKey: structs.VariableKey{Path: task.AllocID + "/" + task.Task}}
}

// WorkloadToken signs a token for a task that asks for one, on the node that runs it.
// Nothing is stored, and the token is good until the allocation has finished.
func (s *Server) WorkloadToken(ctx context.Context, auth structs.NodeAuth, task structs.TaskRef) (string, error) {
	if err := s.catchUp(ctx); err != nil {
		return "", err
	}
	alloc, err := s.askingAllocation(auth, task.AllocID)
	if err != nil {
		return "", err
	}
	if !acl.AsksForToken(s.store.Current(), alloc, task.Task) {
		return "", structs.ErrInvalid.Withf("allocation %s has no task %.80q that asks for a token", alloc.ID, task.Task)
	}
	if !s.keys.Empty() {
		return s.sign(ctx, task)
	}
	// Only the leader makes the first key.
	return onLeader(ctx, s, rpc.WorkloadToken.Bind(auth, task), func(context.Context, *term) (string, error) { return s.sign(ctx, task) })
}

func (s *Server) sign(ctx context.Context, task structs.TaskRef) (string, error) {
	sealed, err := s.seal(ctx, structs.Variable{VariableInfo: placeOfSignature(task)})
	if err != nil {
		return "", err
	}
	return gate.WorkloadPrefix + base64.RawURLEncoding.EncodeToString(codec.Append(nil, &signedTask{task, sealed.KeyID, sealed.Sealed})), nil
}

// VerifyWorkloadToken returns the task that a token was signed for. It fails with
// [structs.ErrDenied] if it is forged, or this server does not know the allocation.
func (s *Server) VerifyWorkloadToken(ctx context.Context, token string) (structs.TaskRef, error) {
	forged := structs.ErrDenied.Withf("Permission denied: ACL token not found")
	signed, ok := decodeWorkloadToken(token)
	if !ok {
		return structs.TaskRef{}, forged
	}
	// This comes first, as an unknown key has the server ask its peers for theirs.
	st := s.store.Current()
	if alloc := st.Allocation(signed.Task.AllocID); alloc == nil || !acl.AsksForToken(st, alloc, signed.Task.Task) {
		return structs.TaskRef{}, forged
	}
	_, err := s.unseal(ctx, &structs.SealedVariable{VariableInfo: placeOfSignature(signed.Task), KeyID: signed.KeyID, Sealed: signed.Signature})
	switch {
	case err == nil:
		return signed.Task, nil
	case errors.Is(err, structs.ErrUnavailable):
		return structs.TaskRef{}, err
	}
	return structs.TaskRef{}, forged
}

func decodeWorkloadToken(token string) (signed signedTask, ok bool) {
	text, ok := strings.CutPrefix(token, gate.WorkloadPrefix)
	if !ok || len(text) > maxWorkloadTokenBytes {
		return signed, false
	}
	data, err := base64.RawURLEncoding.DecodeString(text)
	decoder := codec.NewDecoder(data)
	decoder.Distrust()
	ok = err == nil && decoder.Decode(&signed) == nil
	return signed, ok
}
