package server

import (
	"fmt"
	"path/filepath"

	"github.com/drover-sched/drover/internal/codec"
	"github.com/drover-sched/drover/internal/keyring"
	"github.com/drover-sched/drover/structs"
)

// A variable's items are sealed before they reach the engine, and unsealed as
// they are read, so the state, the log and snapshots never hold them in the clear.

func openKeyring(dataDir string) (*keyring.Ring, error) {
	if dataDir == "" {
		return &keyring.Ring{}, nil
	}
	return keyring.Load(filepath.Join(dataDir, keyringFile), writeDurably)
}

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

func (s *Server) seal(variable structs.Variable) (sealed *structs.SealedVariable, err error) {
	if s.keys.Empty() { // A new keyring must not take the place of a lost one, which may yet be restored.
		if err := s.checkKeys(); err != nil {
			return nil, fmt.Errorf("no variable can be written until the keyring is back or those it sealed are purged: %w", err)
		}
	}
	sealed = &structs.SealedVariable{VariableInfo: structs.VariableInfo{VariableKey: variable.VariableKey}}
	sealed.KeyID, sealed.Sealed, err = s.keys.Seal(codec.Append(nil, variable.Items), labelOf(variable.VariableKey))
	return sealed, err
}

func (s *Server) unseal(sealed *structs.SealedVariable) (*structs.Variable, error) {
	variable := &structs.Variable{VariableInfo: sealed.VariableInfo}
	text, err := s.keys.Unseal(sealed.KeyID, sealed.Sealed, labelOf(sealed.VariableKey))
	if err == nil {
		err = codec.NewDecoder(text).Decode(&variable.Items)
	}
	if err != nil {
		return nil, unreadable(sealed, err)
	}
	return variable, nil
}
