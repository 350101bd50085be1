package state

import (
	"crypto/sha256"
	"crypto/subtle"
	"slices"

	"github.com/drover-sched/drover/structs"
)

// WithNodeSecret returns the same records at the same index, but with one secret
// for every node. It lets a simulator speak for the nodes of a real cluster.
func (s *Snapshot) WithNodeSecret(secret string) *Snapshot {
	w := NewWriter(s)
	w.setNodeSecrets(s, HashSecret(secret))
	return w.Snapshot()
}

// WithoutSecrets returns the records that scheduling depends on. It leaves out the variables,
// the ACL tokens, the hashes of the nodes' secrets, the jobs' sources and the kept answers.
func (s *Snapshot) WithoutSecrets() *Snapshot {
	w := NewWriter(s)
	w.setNodeSecrets(s, nil)
	for variable := range s.Variables(structs.VariableKey{Namespace: everyNamespace}) {
		w.variables.delete(variable.VariableKey)
	}
	for token := range s.Tokens("") {
		DeleteTokens{AccessorIDs: []string{token.AccessorID}}.apply(w)
	}
	for job := range s.Jobs(structs.JobKey{}) {
		r := w.jobs.edit(job.Key())
		r.versions = slices.Clone(r.versions)
		for i := range r.versions {
			r.versions[i].source = nil
		}
	}
	for answer := range s.Answers() {
		w.answers.delete(answer.Slot)
	}
	return w.Snapshot()
}

func (w *Writer) setNodeSecrets(of *Snapshot, hash []byte) {
	for node := range of.Nodes("") {
		w.nodes.edit(node.ID).secretHash = hash
	}
}

// HashSecret returns the form in which a node's or a token's secret is stored.
func HashSecret(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

// Authenticate returns the node that a request comes from.
func (v *View) Authenticate(auth structs.NodeAuth) (*structs.Node, error) {
	r := v.nodes.get(auth.ID)
	if r == nil || r.node == nil {
		return nil, structs.ErrNotFound.Withf("node %q is not registered", auth.ID)
	}
	if subtle.ConstantTimeCompare(r.secretHash, HashSecret(auth.Secret)) != 1 {
		return nil, structs.ErrDenied.Withf("node %q was registered with another secret", auth.ID)
	}
	return r.node, nil
}
