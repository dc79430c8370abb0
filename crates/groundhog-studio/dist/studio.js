document.body.append("Groundhog Studio");
