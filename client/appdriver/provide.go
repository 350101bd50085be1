package appdriver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/drover-sched/drover/internal/volumeuse"
	"github.com/drover-sched/drover/structs"
)

// volumeSet is the volumes that one allocation uses, which must therefore be on one node.
type volumeSet struct {
	specs    []*structs.VolumeSpec
	everyone bool // each node that suits needs a set, as the job runs on them all
}

// volumeSets works out from the app's volume files what its jobs need at their present counts.
func (a *App) volumeSets(jobs []*structs.Job) (sets []volumeSet) {
	used := map[string]bool{}
	for _, job := range jobs {
		for _, group := range job.Groups {
			copies := 1
			for _, request := range group.Volumes {
				if used[request.Source] = true; request.PerAlloc {
					copies = group.Count
				}
			}
			for index := range copies {
				sets = append(sets, volumeSet{a.volumesOf(job, group, index), job.Type.PerNode()})
			}
		}
	}
	for _, written := range a.spec.volumes {
		if !used[written.Name] {
			spec := written.Copy()
			spec.Namespace, spec.Constraints = a.Namespace(), append(spec.Constraints, a.confinement()...)
			sets = append(sets, volumeSet{specs: []*structs.VolumeSpec{spec}})
		}
	}
	return sets
}

// volumesOf holds an allocation's volumes to the nodes that it could run on.
func (a *App) volumesOf(job *structs.Job, group *structs.Group, index int) (specs []*structs.VolumeSpec) {
	rules := slices.DeleteFunc(slices.Concat(job.Constraints, group.Constraints), func(c structs.Constraint) bool {
		return c.Operator == structs.OpDistinctHosts || c.Operator == structs.OpDistinctProperty
	})
	if !strings.Contains(strings.Join(job.Datacenters, ""), "*") {
		rules = append(rules, oneOf("${node.datacenter}", job.Datacenters))
	}
	for _, request := range group.Volumes {
		if written := a.spec.volume(request.Source); written != nil {
			spec := written.Copy()
			spec.Namespace, spec.Name = a.Namespace(), volumeuse.Source(request, index)
			spec.Pool, spec.Constraints = cmp.Or(spec.Pool, job.NodePool), append(spec.Constraints, rules...)
			specs = append(specs, spec)
		}
	}
	return specs
}

// provideVolumes asks for those that are missing. The jobs' evaluations wake as they become ready.
func (d *driver) provideVolumes(ctx context.Context, app *App, jobs []*structs.Job) error {
	if len(app.spec.volumes) == 0 {
		return nil
	}
	present, err := d.volumes(ctx, app)
	if err != nil {
		return err
	}
	p := provider{cluster: d.cluster, nodeOf: map[string]string{}}
	for _, volume := range present {
		p.nodeOf[volume.Name] = volume.NodeID
	}
	for _, set := range app.volumeSets(jobs) {
		provide := p.onOneNode
		if set.everyone {
			provide = p.onEveryNode
		}
		if err := provide(ctx, set.specs); err != nil {
			return err
		}
	}
	return nil
}

type provider struct {
	cluster Cluster
	nodeOf  map[string]string // by the name of each volume that exists
}

func (p *provider) put(ctx context.Context, spec *structs.VolumeSpec) error {
	volume, err := p.cluster.PutVolume(ctx, *spec)
	if err != nil {
		return fmt.Errorf("making volume %q: %w", spec.Name, err)
	}
	p.nodeOf[volume.Name] = volume.NodeID
	return nil
}

// onOneNode lets the first volume that has a node, or else the server, choose for the rest.
func (p *provider) onOneNode(ctx context.Context, specs []*structs.VolumeSpec) error {
	var node string
	var rules []structs.Constraint
	for _, spec := range specs {
		node, rules = cmp.Or(node, p.nodeOf[spec.Name], spec.NodeID), append(rules, spec.Constraints...)
	}
	for _, spec := range specs {
		if p.nodeOf[spec.Name] != "" {
			continue
		}
		spec.NodeID, spec.Constraints = cmp.Or(spec.NodeID, node), rules
		if err := p.put(ctx, spec); err != nil {
			return err
		}
		node = cmp.Or(node, p.nodeOf[spec.Name])
	}
	return nil
}

// onEveryNode relies on the server choosing a node that lacks the name, until none is left.
func (p *provider) onEveryNode(ctx context.Context, specs []*structs.VolumeSpec) error {
	for _, spec := range specs {
		var err error
		for err == nil {
			err = p.put(ctx, spec)
		}
		if !errors.Is(err, structs.ErrConflict) || p.nodeOf[spec.Name] == "" {
			return err
		}
	}
	return nil
}
