package state

import (
	"encoding/binary"
	"fmt"
	"io"
	"time"

	"github.com/klauspost/compress/s2"

	"github.com/drover-sched/drover/internal/codec"
	"github.com/drover-sched/drover/structs"
)

// A saved snapshot is snapshotMagic, the format version (1 byte), and an S2
// stream, which has checksums, of sections: each its length (8 bytes), then
// MessagePack. A record comes after
// all that it refers to. What can be recounted is left out.
const snapshotMagic = "drover snapshot\n"

// section is a part of a snapshot, with some of its lists filled. The one with
// an End is the last.
type section struct {
	Namespaces  []*structs.Namespace
	Pools       []*structs.NodePool
	Versions    []*structs.Job // the others refer to one by its ModifyIndex
	Jobs        []savedJob
	Nodes       []savedNode
	Allocs      []savedAlloc
	Evals       []savedEval
	Deployments []savedDeployment
	Variables   []*structs.SealedVariable
	Scopes      []scope
	Services    []savedService
	Instances   []savedInstance
	Storage     []storageRow
	Answers     []*Answer
	Access      savedAccess
	Windows     []*structs.Window
	End         *savedEnd
}

const sectionLengthBytes = 8

// recordsPerSection bounds what is in memory twice while saving and loading.
const recordsPerSection = 512

type savedJob struct {
	Key      structs.JobKey
	Versions []savedVersion
	Queued   map[string]int
	Launched time.Time
	Gate     *structs.Gate
	Claims   []*structs.VolumeClaim
	Index    uint64
}

type savedVersion struct {
	Job    uint64
	Source *structs.JobSource
	Stable bool
}

type savedNode struct {
	ID         string
	Node       *structs.Node
	SecretHash []byte
	Index      uint64
}

type savedAlloc struct {
	At    Position
	Job   uint64
	Alloc *structs.Allocation
}

type savedEval struct {
	At   Position
	Eval *structs.Evaluation
}

type savedDeployment struct {
	At         Position
	Deployment *structs.Deployment
}

type savedEnd struct {
	Counters                            counters
	NextAlloc, NextEval, NextDeployment Position
}

// Save writes the snapshot in a form that [Load] reads. Equal states give equal bytes.
func (s *Snapshot) Save(out io.Writer) error {
	if _, err := out.Write(append([]byte(snapshotMagic), codec.FormatVersion)); err != nil {
		return err
	}
	compressor := s2.NewWriter(out, s2.WriterConcurrency(1), s2.WriterBlockSize(128<<10))
	sv := saver{out: compressor, saved: map[uint64]bool{}}
	sv.addAll(s)
	sv.section.End = &savedEnd{s.counters, s.allocs.next, s.evals.next, s.deployments.next}
	sv.flush()
	if err := compressor.Close(); sv.err == nil {
		sv.err = err
	}
	if sv.err != nil {
		return fmt.Errorf("saving a snapshot: %w", sv.err)
	}
	return nil
}

type saver struct {
	out     io.Writer
	buffer  []byte
	section section
	records int
	saved   map[uint64]bool // versions of jobs, by ModifyIndex
	err     error
}

func (sv *saver) addAll(s *Snapshot) {
	for namespace := range s.Namespaces("") {
		add(sv, &sv.section.Namespaces, namespace)
	}
	for pool := range s.NodePools("") {
		add(sv, &sv.section.Pools, pool)
	}
	for r := range s.jobs.all() {
		job := savedJob{Key: r.key, Queued: r.queued, Launched: r.launched, Gate: r.gate, Claims: r.claims, Index: r.index}
		for _, version := range r.versions {
			job.Versions = append(job.Versions, savedVersion{sv.refer(version.job), version.source, version.stable})
		}
		add(sv, &sv.section.Jobs, job)
	}
	for r := range s.nodes.all() {
		add(sv, &sv.section.Nodes, savedNode{r.id, r.node, r.secretHash, r.index})
	}
	for at, alloc := range s.allocs.from(0) {
		add(sv, &sv.section.Allocs, savedAlloc{at, sv.refer(alloc.Job), alloc})
	}
	for at, eval := range s.evals.from(0) {
		add(sv, &sv.section.Evals, savedEval{at, eval})
	}
	for at, d := range s.deployments.from(0) {
		add(sv, &sv.section.Deployments, savedDeployment{at, d})
	}
	for variable := range s.variables.all() {
		add(sv, &sv.section.Variables, *variable)
	}
	for r := range s.scopes.all() {
		add(sv, &sv.section.Scopes, *r)
	}
	for r := range s.storage.byNode.all() {
		add(sv, &sv.section.Storage, *r)
	}
	for answer := range s.Answers() {
		add(sv, &sv.section.Answers, answer)
	}
	for window := range s.Windows() {
		add(sv, &sv.section.Windows, window)
	}
	sv.addAccess(s)
	sv.addCatalog(&s.catalog)
}

// refer saves a version of a job the first time that it is named. An
// allocation may run one that its job no longer lists.
func (sv *saver) refer(job *structs.Job) uint64 {
	if !sv.saved[job.ModifyIndex] {
		sv.saved[job.ModifyIndex] = true
		add(sv, &sv.section.Versions, job)
	}
	return job.ModifyIndex
}

func add[T any](sv *saver, list *[]T, record T) {
	*list = append(*list, record)
	if sv.records++; sv.records == recordsPerSection {
		sv.flush()
	}
}

func (sv *saver) flush() {
	if sv.err == nil {
		sv.buffer = codec.Append(append(sv.buffer[:0], make([]byte, sectionLengthBytes)...), &sv.section)
		binary.BigEndian.PutUint64(sv.buffer, uint64(len(sv.buffer)-sectionLengthBytes))
		_, sv.err = sv.out.Write(sv.buffer)
	}
	sv.section, sv.records = section{}, 0
}
