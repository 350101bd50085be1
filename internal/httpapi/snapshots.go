package httpapi

var snapshotRoutes = []route{}
