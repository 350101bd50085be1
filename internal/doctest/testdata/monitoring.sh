# The page's last command needs an agent that allows profiles.
echo 'enable_debug = true' >debug.hcl
drover agent -dev -config debug.hcl
