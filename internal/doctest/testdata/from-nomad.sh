# The tests do not need Nomad installed, so a second drover agent plays the old cluster.
# This checks the page's drover commands, and not what the real nomad prints.
drover agent -dev -node old -http-port 5646 -rpc-port 5647
export NOMAD_ADDR=http://127.0.0.1:5646
nomad() { DROVER_ADDR=$NOMAD_ADDR command drover "$@"; }

nomad namespace apply shop
nomad var put -namespace shop nomad/jobs/web colour=blue
nomad job run -detach -namespace shop - <<'JOB'
job "web" {
  update { min_healthy_time = "100ms" }
  task "server" {
    driver = "raw_exec"
    config {
      command = "/bin/sleep"
      args    = ["3600"]
    }
  }
}
JOB
