package httpapi_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/hashicorp/nomad/api"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/structs"
)

// answering plays the node n1 over HTTP, for the one request that a call makes of it.
func (c *cluster) answering(report structs.VolumeReport, call func() error) error {
	c.t.Helper()
	done := make(chan error, 1)
	go func() { done <- call() }()
	for index := "0"; ; {
		reply := c.send("GET /v1/node/n1/volumes?index="+index, "", secretOf("n1"))
		for _, v := range decoded[structs.NodeVolumes](c.t, reply).Volumes {
			if v.State.Busy() {
				report.ID, report.RequestIndex = v.ID, v.RequestIndex
				c.send("PUT /v1/node/n2/volumes", encoded(c.t, report), secretOf("n2")).mustBe(c.t, http.StatusForbidden, "another node")
				c.send("PUT /v1/node/n1/volumes", encoded(c.t, report), secretOf("n1")).mustBe(c.t, http.StatusOK, "")
				return <-done
			}
		}
		index = reply.header.Get("X-Nomad-Index")
	}
}

func TestVolumeRequestsWaitForTheNode(t *testing.T) {
	c := newCluster(t, "n1", "n2")
	volumes, volume := c.HostVolumes(), &api.HostVolume{Name: "data", NodeID: "n1", Parameters: map[string]string{"mode": "0755"}}
	create := func() error {
		reply, _, err := volumes.Create(&api.HostVolumeCreateRequest{Volume: volume}, nil)
		if err == nil {
			volume = reply.Volume
		}
		return err
	}
	mustRefuse(t, c.answering(structs.VolumeReport{Error: "no room"}, create), http.StatusConflict, "is unavailable: no room")
	volume.ID = got(volumes.List(nil, &api.QueryOptions{Prefix: "da"}))(t)[0].ID
	must.NoError(t, c.answering(structs.VolumeReport{Path: "/v"}, create))
	must.Eq(t, api.HostVolumeStateReady, volume.State)
	must.NoError(t, create()) // What was read can be sent back, and asks nothing of the node.
	must.Eq(t, volume, got(volumes.Get(volume.ID, nil))(t))
	must.Eq(t, &api.HostVolumeInfo{ID: volume.ID, Path: "/v"}, got(c.Nodes().Info("n1", nil))(t).HostVolumes["data"])
	must.SliceEmpty(t, got(volumes.List(&api.HostVolumeListRequest{NodeID: "n2"}, nil))(t))

	remove := func() error {
		_, _, err := volumes.Delete(&api.HostVolumeDeleteRequest{ID: volume.ID}, nil)
		return err
	}
	mustRefuse(t, c.answering(structs.VolumeReport{Error: "busy"}, remove), http.StatusConflict, "could not delete the volume: busy")
	must.NoError(t, c.answering(structs.VolumeReport{}, remove))
	mustRefuse(t, remove(), http.StatusNotFound, "not found")
}

func TestClaimsAreListedAndReleased(t *testing.T) {
	c := newCluster(t)
	c.addNode("n1", func(n *structs.NodeSpec) { n.HostVolumes = map[string]structs.HostVolume{"data": {Path: "/srv"}} })
	c.run(job("web", 1, func(j *structs.Job) {
		j.Groups[0].Volumes = []structs.Volume{{Name: "v", Source: "data", Sticky: true}}
	}))
	claims := c.TaskGroupHostVolumeClaims()
	must.SliceEmpty(t, got(claims.List(&api.TaskGroupHostVolumeClaimsListRequest{JobID: "other"}, nil))(t))
	listed := got(claims.List(&api.TaskGroupHostVolumeClaimsListRequest{JobID: "web", TaskGroup: "app", VolumeName: "data"}, nil))(t)
	must.SliceLen(t, 1, listed)
	must.Eq(t, c.webAllocs()[0].ID, listed[0].AllocID)

	_, err := claims.Delete(listed[0].ID, nil)
	must.NoError(t, err)
	must.SliceEmpty(t, got(claims.List(nil, nil))(t))
}

func TestBadVolumeRequests(t *testing.T) {
	c := newCluster(t, "n1")
	for _, bad := range [][3]string{
		{"host/create", `null`, "Volume: missing"},
		{"host/create", `{"Name": "v", "PluginID": "lvm"}`, `use "mkdir"`},
		{"host/create", `{"Name": "v", "HostPath": "/srv"}`, "register the directory"},
		{"host/create", `{"Name": "v", "Namespace": "absent"}`, "does not exist"},
		{"host/create", `{"Name": "v", "RequestedCapabilities": [null], "Constraints": [null]}`, "access_mode"},
		{"host/create", `{"Name": "v", "RequestedCapabilities": [{"AttachmentMode": "block-device"}]}`, "file-system"},
		{"host/register", `{"Name": "v", "NodeID": "n1"}`, "host_path: missing"},
		{"csi/v/create", `{}`, "no CSI"},
	} {
		c.send("PUT /v1/volume/"+bad[0], fmt.Sprintf(`{"Volume": %s}`, bad[1])).mustBe(t, http.StatusBadRequest, bad[2])
	}
	must.SliceEmpty(t, got(c.HostVolumes().List(nil, nil))(t))
}
