package state

import (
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
