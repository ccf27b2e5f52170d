// A scanner made of the reference OpenIGTLink library. It sends one volume and prints the answer.
// It connects instead of listening, because the library's server cannot be kept to loopback.
// Usage: reference_scanner PORT NI NJ NK SPACING < big-endian 16-bit voxels

#include <cstdlib>
#include <iostream>
#include <string>

#include <igtlClientSocket.h>
#include <igtlImageMessage.h>
#include <igtlMessageHeader.h>
#include <igtlStringMessage.h>
#include <igtlTransformMessage.h>

template <class Message>
typename Message::Pointer ReadBody(igtl::Socket* socket, igtl::MessageHeader* header)
{
  typename Message::Pointer message = Message::New();
  message->SetMessageHeader(header);
  message->AllocatePack();
  socket->Receive(message->GetPackBodyPointer(), message->GetPackBodySize());
  const int checkCrc = 1;
  if (!(message->Unpack(checkCrc) & igtl::MessageHeader::UNPACK_BODY)) std::exit(3);
  return message;
}

int main(int, char* argv[])
{
  int size[3] = {std::atoi(argv[2]), std::atoi(argv[3]), std::atoi(argv[4])};
  int start[3] = {0, 0, 0};
  const float spacing = std::atof(argv[5]);
  igtl::Matrix4x4 centredPose = {{0, -1, 0, 40}, {1, 0, 0, -7}, {0, 0, 1, 90}, {0, 0, 0, 1}};

  igtl::ImageMessage::Pointer image = igtl::ImageMessage::New();
  image->SetDeviceName("Reference");
  image->SetTimeStamp(1234567890, 987654321);
  image->SetDimensions(size);
  image->SetSubVolume(size, start);
  image->SetSpacing(spacing, spacing, spacing);
  image->SetMatrix(centredPose);
  image->SetScalarTypeToUint16();
  image->SetEndian(igtl::ImageMessage::ENDIAN_BIG);
  image->AllocateScalars();
  std::cin.read(static_cast<char*>(image->GetScalarPointer()), image->GetImageSize());
  image->Pack();

  igtl::ClientSocket::Pointer socket = igtl::ClientSocket::New();
  if (socket->ConnectToServer("127.0.0.1", std::atoi(argv[1])) != 0) return 1;
  socket->Send(image->GetPackPointer(), image->GetPackSize());

  while (true)
  {
    igtl::MessageHeader::Pointer header = igtl::MessageHeader::New();
    header->InitPack();
    if (socket->Receive(header->GetPackPointer(), header->GetPackSize()) != header->GetPackSize()) return 2;
    header->Unpack();
    unsigned int seconds, fraction;
    header->GetTimeStamp(&seconds, &fraction);
    std::cout << header->GetDeviceName() << ' ' << seconds << ' ' << fraction << ' ';
    if (std::string(header->GetDeviceType()) == "STRING")
    {
      std::cout << ReadBody<igtl::StringMessage>(socket, header)->GetString() << '\n';
      return 0;
    }
    igtl::Matrix4x4 pose;
    ReadBody<igtl::TransformMessage>(socket, header)->GetMatrix(pose);
    std::cout << pose[0][3] << ' ' << pose[1][3] << ' ' << pose[2][3] << '\n';
  }
}
