package httpapi

var volumeRoutes = []route{}
