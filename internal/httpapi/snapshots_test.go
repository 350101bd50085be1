package httpapi_test

import (
	"bytes"
	"io"
	"net/http"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/backup/contents"
)

func TestARedactedSnapshotHasNoVariablesAndIsNotRestored(t *testing.T) {
	c := newCluster(t, "n1")
	c.run(job("web", 1))
	c.send("PUT /v1/var/db", `{"Items": {"password": "hunter2"}}`).mustBe(t, http.StatusOK, "")
	body, err := c.Raw().Response("/v1/operator/snapshot?redact=true", nil)
	must.NoError(t, err)
	defer body.Close()
	file, err := io.ReadAll(body)
	must.NoError(t, err)

	saved, meta, err := contents.Unpack(bytes.NewReader(file))
	must.NoError(t, err)
	must.SliceEmpty(t, meta.KeyIDs)
	must.MapEmpty(t, contents.VariablesByKey(saved))
	must.Len(t, 1, saved.NodeAllocations("n1"))
	c.sendFrom("PUT /v1/operator/snapshot", bytes.NewReader(file)).mustBe(t, http.StatusBadRequest, "cannot be restored")
	c.send("GET /v1/var/db", "").mustBe(t, http.StatusOK, "hunter2")
}
