package state

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/s2"

	"github.com/drover-sched/drover/internal/codec"
	"github.com/drover-sched/drover/structs"
)

// Load reads what [Snapshot.Save] wrote. Its memory grows with the bytes that it
// finds, and never with the lengths that they claim.
func Load(in io.Reader) (*Snapshot, error) {
	header := make([]byte, len(snapshotMagic)+1)
	if _, err := io.ReadFull(in, header); err != nil || string(header[:len(snapshotMagic)]) != snapshotMagic {
		return nil, errors.Join(errors.New("this is not a drover snapshot"), err)
	}
	if err := checkFormat("the snapshot", header[len(snapshotMagic)]); err != nil {
		return nil, err
	}
	sections := sectionReader{in: s2.NewReader(in)}
	l := loader{Writer: blankWriter(), versions: map[uint64]*structs.Job{}}
	for {
		var s section
		err := sections.next(&s)
		if err == nil {
			err = l.check(&s)
		}
		if err == nil {
			err = l.load(&s)
		}
		if err != nil {
			return nil, fmt.Errorf("the snapshot is damaged: %w", err)
		}
		if s.End != nil {
			return l.Snapshot(), nil
		}
	}
}

type sectionReader struct {
	in      io.Reader
	buffer  bytes.Buffer
	decoder codec.Decoder
}

func (r *sectionReader) next(s *section) error {
	var length int64
	if err := binary.Read(r.in, binary.BigEndian, &length); err != nil {
		return err
	}
	if length <= 0 {
		return fmt.Errorf("a section has the length %d", length)
	}
	r.buffer.Reset()
	if _, err := io.CopyN(&r.buffer, r.in, length); err != nil {
		return err
	}
	r.decoder.Reset(r.buffer.Bytes())
	return r.decoder.Decode(s)
}

type loader struct {
	*Writer
	versions map[uint64]*structs.Job
}

func (l *loader) load(s *section) error {
	for _, namespace := range s.Namespaces {
		*l.namespaces.edit(namespace.Name) = namespace
	}
	for _, pool := range s.Pools {
		*l.pools.edit(pool.Name) = pool
	}
	for _, job := range s.Versions {
		l.versions[job.ModifyIndex] = job
	}
	for _, saved := range s.Jobs {
		if err := l.loadJob(saved); err != nil {
			return err
		}
	}
	for _, saved := range s.Nodes {
		*l.nodes.edit(saved.ID) = nodeRow{id: saved.ID, node: saved.Node, secretHash: saved.SecretHash, index: saved.Index}
		l.countNode(saved.Node, 1)
	}
	for _, saved := range s.Allocs {
		if err := l.loadAlloc(saved); err != nil {
			return err
		}
	}
	for _, saved := range s.Evals {
		l.evals.next = saved.At
		l.addEval(l.jobs.edit(saved.Eval.Job), saved.Eval)
	}
	for _, saved := range s.Deployments {
		l.deployments.next = saved.At
		l.jobs.edit(saved.Deployment.Job).deployments.add(l.deployments.add(saved.Deployment))
	}
	for _, variable := range s.Variables {
		*l.variables.edit(variable.VariableKey) = variable
	}
	for _, saved := range s.Scopes {
		*l.scopes.edit(saved.Namespace) = saved
	}
	for _, saved := range s.Storage {
		l.storage.load(saved)
	}
	for _, answer := range s.Answers {
		*l.answers.edit(answer.Slot) = answer
	}
	for _, window := range s.Windows {
		*l.windows.edit(window.Name) = window
	}
	l.loadAccess(s.Access)
	l.loadCatalogIndexes(s)
	return l.loadEnd(s.End)
}

func (l *loader) loadEnd(end *savedEnd) error {
	if end == nil {
		return nil
	}
	if end.NextAlloc < l.allocs.next || end.NextEval < l.evals.next || end.NextDeployment < l.deployments.next {
		return errMisplaced
	}
	if index := end.Counters.LastIndex; index < firstIndex || index > mostIndex || end.Counters.Floor > index {
		return fmt.Errorf("no state has the index %d and the floor %d", index, end.Counters.Floor)
	}
	l.counters = end.Counters
	l.allocs.next, l.evals.next, l.deployments.next = end.NextAlloc, end.NextEval, end.NextDeployment
	return nil
}

func (l *loader) loadJob(saved savedJob) error {
	r := l.jobs.edit(saved.Key)
	r.key, r.queued, r.launched, r.claims, r.index = saved.Key, saved.Queued, saved.Launched, saved.Claims, saved.Index
	r.gate = saved.Gate
	for _, version := range saved.Versions {
		job := l.versions[version.Job]
		if job == nil {
			return fmt.Errorf("a version of job %q is missing", saved.Key.ID)
		}
		r.versions = append(r.versions, jobVersion{job, version.Source, version.Stable})
	}
	return nil
}

func (l *loader) loadAlloc(saved savedAlloc) error {
	alloc := saved.Alloc
	if alloc.Job = l.versions[saved.Job]; alloc.Job == nil {
		return fmt.Errorf("the job of allocation %s is missing", alloc.ID)
	}
	node := l.nodes.edit(alloc.NodeID)
	alloc.NodeID = node.id // one copy of the text, as before it was saved
	if node.node != nil && alloc.NodeName == node.node.Name {
		alloc.NodeName = node.node.Name
	}
	l.allocs.next = saved.At
	l.addAlloc(l.jobs.edit(alloc.Job.Key()), node, alloc)
	l.recountInstances(alloc)
	return nil
}
