package httpapi

var monitoringRoutes = []route{}
