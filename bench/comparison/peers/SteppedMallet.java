import cc.mallet.topics.ParallelTopicModel;
import cc.mallet.topics.TopicAssignment;
import cc.mallet.types.Alphabet;
import cc.mallet.types.FeatureSequence;
import cc.mallet.types.Instance;
import cc.mallet.types.InstanceList;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.File;
import java.io.IOException;

/**
 * MALLET's sampler, paused between sweeps. Its command line could give a curve only by writing
 * states as text, which takes longer than the sweeps between them.
 *
 * <p>Standard input has the corpus, and then orders: a number of sweeps to run, or 0 for the state.
 */
public class SteppedMallet extends ParallelTopicModel {
  static final DataInputStream in = new DataInputStream(System.in);
  static final DataOutputStream out = new DataOutputStream(new BufferedOutputStream(System.out));

  int sweepsLeft;

  SteppedMallet(int topics, double alphaSum, double beta) {
    super(topics, alphaSum, beta);
  }

  public static void main(String[] args) {
    // MALLET's threads would keep this process alive.
    ProcessHandle.current().parent().get().onExit().thenRun(() -> System.exit(0));
    try {
      serve(args);
    } catch (EOFException noMoreOrders) {
      System.exit(0);
    } catch (IOException | RuntimeException failure) {
      System.err.println(failure);
      System.exit(1);
    }
  }

  static void serve(String[] args) throws IOException {
    SteppedMallet model = new SteppedMallet(
        Integer.parseInt(args[0]), Double.parseDouble(args[1]), Double.parseDouble(args[2]));
    model.setNumThreads(Integer.parseInt(args[3]));
    model.setRandomSeed(Integer.parseInt(args[4]));
    model.setNumIterations(Integer.MAX_VALUE);
    // With 10,000 topics, learning the priors ends in a model whose perplexity is NaN.
    model.setOptimizeInterval(model.numTopics <= 1000 ? 10 : 0);
    model.setBurninPeriod(0);  // learning the priors from the start gets it there sooner
    model.setTopicDisplay(0, 0);
    model.printLogLikelihood = false;
    model.setSaveState(1, "");  // calls printState before each sweep
    sayReady();
    InstanceList documents = readCorpus();
    sayReady();
    model.sweepsLeft = in.readInt();
    model.addInstances(documents);
    model.estimate();
  }

  @Override
  public void printState(File unused) throws IOException {
    if (sweepsLeft == 0) {
      sayReady();
      while ((sweepsLeft = in.readInt()) == 0) sendState();
    }
    --sweepsLeft;
  }

  void sendState() throws IOException {
    for (double prior : alpha) out.writeDouble(prior);
    out.writeDouble(beta);
    for (TopicAssignment document : data) {
      // The array of a one-token document has room for two.
      int[] topics = document.topicSequence.getFeatures();
      int length = ((FeatureSequence) document.instance.getData()).getLength();
      for (int i = 0; i < length; ++i) out.writeInt(topics[i]);
    }
    out.flush();
  }

  static InstanceList readCorpus() throws IOException {
    int[] shape = readInts(2);
    Alphabet words = new Alphabet();
    for (int word = 0; word < shape[1]; ++word) words.lookupIndex(word);
    InstanceList documents = new InstanceList(words, null);
    for (int length : readInts(shape[0]))
      documents.add(new Instance(new FeatureSequence(words, readInts(length)), null, null, null));
    return documents;
  }

  static int[] readInts(int count) throws IOException {
    int[] numbers = new int[count];
    for (int i = 0; i < count; ++i) numbers[i] = in.readInt();
    return numbers;
  }

  static void sayReady() throws IOException {
    out.writeInt(0);
    out.flush();
  }
}
