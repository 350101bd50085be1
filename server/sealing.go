package server

import (
	"context"
	"fmt"

	"github.com/drover-sched/drover/internal/codec"
	"github.com/drover-sched/drover/structs"
)

// A variable's items are sealed before they reach the engine, and unsealed as
// they are read, so the state, the log and snapshots never hold them in the clear.

// checkKeys returns an error if any variable is sealed with a key that the ring lacks.
func (s *Server) checkKeys() error {
	for variable := range s.store.Current().Variables(structs.VariableKey{Namespace: "*"}) {
		if err := s.keys.Check(variable.KeyID); err != nil {
			return unreadable(variable, err)
		}
	}
	return nil
}

func unreadable(variable *structs.SealedVariable, cause error) error {
	return fmt.Errorf("variable %q in namespace %q cannot be decrypted: %w", variable.Path, variable.Namespace, cause)
}

// labelOf binds sealed items to their place, so that they open nowhere else.
func labelOf(key structs.VariableKey) string { return key.Namespace + "\x00" + key.Path }

func (s *Server) seal(ctx context.Context, variable structs.Variable) (sealed *structs.SealedVariable, err error) {
	if s.keys.Empty() { // A new keyring must not take the place of a lost one, which may yet be restored.
		if err := s.replica.SwapKeys(ctx); err != nil {
			return nil, err
		}
		if err := s.checkKeys(); err != nil {
			return nil, fmt.Errorf("no variable can be written until the keyring is back or those it sealed are purged: %w", err)
		}
	}
	sealed = &structs.SealedVariable{VariableInfo: structs.VariableInfo{VariableKey: variable.VariableKey}}
	sealed.KeyID, sealed.Sealed, err = s.keys.Seal(codec.Append(nil, variable.Items), labelOf(variable.VariableKey))
	if err != nil {
		return nil, err
	}
	return sealed, s.replica.ShareKeys(ctx)
}

func (s *Server) unseal(ctx context.Context, sealed *structs.SealedVariable) (*structs.Variable, error) {
	variable := &structs.Variable{VariableInfo: sealed.VariableInfo}
	if s.keys.Check(sealed.KeyID) != nil { // This server may have been away when the key was made.
		if err := s.replica.SwapKeys(ctx); err != nil {
			return nil, err
		}
	}
	text, err := s.keys.Unseal(sealed.KeyID, sealed.Sealed, labelOf(sealed.VariableKey))
	if err == nil {
		err = codec.NewDecoder(text).Decode(&variable.Items)
	}
	if err != nil {
		return nil, unreadable(sealed, err)
	}
	return variable, nil
}
