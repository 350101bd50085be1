# Batch work on demand. Each dispatch is a child job, with its own meta and payload.
#
#   drover job run examples/parameterized.nomad.hcl
#   echo "one two three" | drover job dispatch -meta author=ada word-count -
#   drover job status word-count

job "word-count" {
  type = "batch"

  parameterized {
    payload       = "required"
    meta_required = ["author"]
  }

  group "count" {
    task "count" {
      driver = "raw_exec"

      # The payload is written to this file, in the task's local/ folder.
      dispatch_payload {
        file = "text"
      }

      config {
        command = "/bin/sh"
        args    = ["-c", "echo $NOMAD_META_author wrote $(wc -w < \"$NOMAD_TASK_DIR/text\") words"]
      }

      resources {
        cpu    = 50
        memory = 16
      }
    }
  }
}
