import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.MiniYARNCluster;

/**
 * Runs a NameNode, two DataNodes, a ResourceManager and a NodeManager on loopback. They keep their
 * files in the current folder, and write the settings of their clients to `conf` there.
 */
class MiniCluster {
    public static void main(String[] arguments) throws Exception {
        Configuration settings = new YarnConfiguration();
        // Small blocks, so that the tests' files have several.
        settings.set("dfs.blocksize", "4m");
        settings.set("dfs.replication", "2");
        var folder = Path.of("dfs").toAbsolutePath().toFile();
        var hdfs = new MiniDFSCluster.Builder(settings, folder).numDataNodes(2).build();
        // The tests run as an ordinary user, since no permission stops the NameNode's own.
        for (var path : List.of("/test", "/user")) {
            var open = new org.apache.hadoop.fs.Path(path);
            hdfs.getFileSystem().mkdirs(open);
            hdfs.getFileSystem().setPermission(open, new FsPermission("777"));
        }
        settings.set("fs.defaultFS", "hdfs://127.0.0.1:" + hdfs.getNameNodePort());

        // A real NodeManager kills a container that outgrows its memory. This one must be told to.
        settings.set("yarn.minicluster.control-resource-monitoring", "true");
        settings.set("yarn.nodemanager.pmem-check-enabled", "true");
        // Otherwise it leaves that to cgroups, which it has not been given.
        settings.set("yarn.nodemanager.resource.memory.enforced", "false");
        settings.set("yarn.nodemanager.vmem-check-enabled", "false");
        settings.set("yarn.nodemanager.container-monitor.interval-ms", "250");
        settings.set("yarn.nodemanager.disk-health-checker.enable", "false");
        settings.set("yarn.scheduler.minimum-allocation-mb", "128");
        settings.set("yarn.scheduler.capacity.root.queues", "default");
        settings.set("yarn.scheduler.capacity.root.default.capacity", "100");
        var yarn = new MiniYARNCluster("yarn", 1, 1, 1);
        yarn.init(settings);
        yarn.start();

        export(settings, "core-site.xml", "fs.defaultFS");
        export(yarn.getConfig(), "yarn-site.xml", YarnConfiguration.RM_ADDRESS,
            YarnConfiguration.RM_SCHEDULER_ADDRESS);
        System.out.println("Hadoop is up");

        Runtime.getRuntime().addShutdownHook(new Thread(yarn::stop));
        Thread.currentThread().join();
    }

    static void export(Configuration settings, String file, String... names) throws Exception {
        var chosen = new Configuration(false);
        for (var name : names) {
            chosen.set(name, settings.get(name));
        }
        var folder = Files.createDirectories(Path.of("conf"));
        try (OutputStream out = Files.newOutputStream(folder.resolve(file))) {
            chosen.writeXml(out);
        }
    }
}
