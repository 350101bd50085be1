package structs

import (
	"maps"
	"slices"
	"strings"
	"unicode"
)

// Periodic launches a copy of a batch job on a schedule.
type Periodic struct {
	Disabled        bool     // launch nothing
	Crons           []string // cron expressions; a child is launched at any of them
	TimeZone        string   // an IANA name; empty means UTC
	ProhibitOverlap bool     // skip a launch while an earlier child has yet to end
}

// Parameterized makes a batch job a template, of which each dispatch runs a copy.
type Parameterized struct {
	Payload      string   // "optional", "required" or "forbidden"
	MetaRequired []string // the meta keys that a dispatch must give
	MetaOptional []string // those that it may
}

// IsParent reports whether the job runs nothing itself, and only starts children.
func (j *Job) IsParent() bool { return j.Periodic != nil || j.Parameterized != nil }

// Origin says how a child job came to be.
type Origin struct {
	ParentID         string   // in the same namespace
	ParentIndex      uint64   // its CreateIndex, which tells it from a later job of the same ID
	Dispatched       bool     // rather than launched on a schedule
	Payload          []byte   // that the dispatch gave
	MetaKeys         []string // those that the dispatch gave, whose values are never interpolated
	IdempotencyToken string   // likewise
}

// DispatchRequest starts a child of a parameterized job.
type DispatchRequest struct {
	Job     JobKey            // the parameterized job
	Meta    map[string]string // overrides the job's, key by key
	Payload []byte            // at most 16 KiB; see [Task.PayloadFile]
	// IdempotencyToken, if given, makes a repeat of the request return the same
	// child, for as long as that exists.
	IdempotencyToken string
	// IDPrefix, if given, goes into the child's ID.
	IDPrefix string
	// Priority, unless 0, replaces the parent's.
	Priority int
}

// Validate returns an [*Error] of kind [ErrInvalid] that lists how the request
// fails what a job asks of it, or nil.
func (r *DispatchRequest) Validate(p *Parameterized) error {
	var c checker
	switch size := len(r.Payload); {
	case size == 0 && p.Payload == "required":
		c.failf("payload", "the job requires one")
	case size > 0 && p.Payload == "forbidden":
		c.failf("payload", "the job forbids one")
	case size > maxPayloadBytes:
		c.failf("payload", "it holds %d bytes, and the limit is %d", size, maxPayloadBytes)
	}
	if r.IdempotencyToken != "" {
		c.name("idempotency_token", r.IdempotencyToken)
	}
	if r.IDPrefix != "" {
		if c.name("id_prefix", r.IDPrefix); strings.ContainsFunc(r.IDPrefix, func(r rune) bool { return r == '/' || unicode.IsSpace(r) }) {
			c.failf("id_prefix", "%s has a space or a slash; use a dash instead", quote(r.IDPrefix))
		}
	}
	c.between("priority", r.Priority, 0, 100)
	if c.fits("meta", r.Meta, maxMetaBytes) {
		c.dispatchMeta(r.Meta, p)
	}
	return c.verdict("the dispatch of job", r.Job.ID)
}

func (c *checker) dispatchMeta(meta map[string]string, p *Parameterized) {
	for _, key := range p.MetaRequired {
		if _, given := meta[key]; !given {
			c.failf("meta", "missing the required key %s", quote(key))
		}
	}
	allowed := slices.Concat(p.MetaRequired, p.MetaOptional)
	for _, key := range slices.Sorted(maps.Keys(meta)) {
		if len(allowed) == 0 {
			c.failf("meta", "the job takes no keys, so not %s", quote(key))
		} else {
			oneOf(c, "meta", key, allowed...)
		}
	}
}

// ChildCounts counts a parent's children by status.
type ChildCounts struct {
	Pending, Running, Dead int // by [JobStatus]
}
